import re
from collections import Counter, defaultdict
from random import Random

from dataset_builders.synth import locate_mentions
from dataset_builders.synth.vocabulary import conditions, read_data
from dataset_builders.synth.wording import Wording


def summaries(database):
    return [note for note in database.notes() if re.search("(?i)^chief complaint:$", note.text, re.MULTILINE)]


def test_each_span_is_a_phrase_of_its_condition_and_tells_the_truth(database):
    phrases = {
        key: {source: {phrase.lower() for phrase in listed} for source, listed in entry["phrases"].items()}
        for key, entry in database.truth.marker["conditions"].items()
    }
    admissions, kinds = database.truth.admissions(), Counter()
    for note in database.notes():
        for start, end, condition, kind in note.mentions:
            kinds[kind] += 1
            sources = {name for name, known in phrases[condition].items() if note.text[start:end].lower() in known}
            assert sources - {"names"} if kind == "indirect" else "names" in sources
            if note.hadm_id and kind != "family":
                assert (condition in admissions[note.hadm_id]) == (kind != "negated")
    assert min(kinds[kind] for kind in ("affirmed", "negated", "family", "indirect")) > 500


def test_no_condition_is_named_outside_a_span():
    """Or the ground truth would miss a mention, and fault a model that found it."""
    owners = {name.lower(): c.key for c in conditions() for name in c.phrases["names"]}
    named = re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, sorted(owners, key=len, reverse=True)))})(?![\w-])")
    wording = Wording(Random(0), None)
    forms = [form for frame in wording.frames.values() for form in frame["forms"]]
    patterns = [*forms, *(line for lines in wording.paragraphs.values() for line in lines)]
    patterns += [word for words in wording.words.values() for word in words]
    layouts = [re.sub("<.*?>", " ", layout) for layout in read_data("layouts").values()]
    assert named.findall(" ".join(patterns + layouts).lower()) == []
    for condition in conditions():
        own = " ; ".join(phrase for listed in condition.phrases.values() for phrase in listed).lower()
        assert {owners[name] for name in named.findall(own)} == {condition.key}


def test_notes_have_a_vocabulary_and_their_schemas_tags(database):
    text = " ".join(note.text for note in database.notes()[:4000])
    assert len(set(re.findall("[a-z]+", text.lower()))) > 2000
    assert not re.search("[{}<>@]", text)
    assert ("___" in text, "[**" in text) == (database.schema == "mimic4", database.schema == "mimic3")


def test_text_is_copied_forward(mimic3):
    openings = Counter((note.hadm_id, note.text[:150]) for note in mimic3.notes() if re.match(r"\d+ yo", note.text))
    assert sum(count for count in openings.values() if count > 1) > 0.7 * openings.total() > 100


def test_radiology_alone_names_most_of_an_icu_admissions_conditions(mimic4):
    named = defaultdict(set)
    for note in mimic4.notes():
        if "-RR-" in note.note_id:
            named[note.hadm_id] |= {mention.condition for mention in note.mentions if mention.kind == "affirmed"}
    admissions = mimic4.truth.admissions()
    found = [key in named[s["hadm_id"]] for s in mimic4.truth.stays().values() for key in admissions[s["hadm_id"]]]
    assert sum(found) / len(found) > 0.9


def test_chronic_conditions_are_often_missing_from_what_was_written_on_arrival(database):
    chronic, admissions, written = {c.key for c in conditions("chronic")}, database.truth.admissions(), []
    for note in summaries(database):
        arrival_ends = note.text.lower().index("\nphysical exam:")
        early = {m.condition for m in note.mentions if m.end < arrival_ends and m.kind == "affirmed"}
        written += [key in early for key in chronic.intersection(admissions[note.hadm_id])]
    assert 0.4 < sum(written) / len(written) < 0.7


def test_summaries_vary_their_headings_and_hide_a_discharge_exam(database):
    texts = [note.text for note in summaries(database)]
    for heading in (r"\n\nSocial History:", r"\S\nSocial History:", r"\nSOCIAL HISTORY:", r"\nsocial history:"):
        assert any(re.search(heading, text) for text in texts)
    assert any(re.search(r"(?s)Physical Exam:.*DISCHARGE EXAM:.*Pertinent Results:", text) for text in texts)


def test_mentions_are_located_in_joined_notes(mimic4):
    hadm_id = next(iter(mimic4.truth.admissions()))
    notes = list(mimic4.truth.notes([str(hadm_id)]))
    assert notes == [note for note in mimic4.notes() if note.hadm_id == hadm_id]
    text = "\n\n".join(note.text.strip() for note in notes[1:])
    expected = [(note.text[m.start : m.end], m.kind) for note in notes[1:] for m in note.mentions]
    assert [(text[m.start : m.end], m.kind) for m in locate_mentions(text, notes)] == expected != []
