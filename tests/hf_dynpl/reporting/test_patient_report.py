"""`hf-dynpl report`, clicked through in a browser."""

import json
import math
import shutil
import stat
import subprocess
from pathlib import Path

import pytest

import hf_dynpl
from hf_dynpl.models.wording import RESEARCH_NOTICE, SYNTHETIC_NOTICE, percent, signed
from hf_dynpl.reporting.patient_report import patient_page, write_report
from hf_dynpl.training.encoders import tiny_tokenizer
from hf_dynpl_cli.report import report_files
from tests import toy
from tests.hf_dynpl.support_sets.small import make_model

STORED = Path(__file__).parents[2] / "stored/format-1"
HOSTILE = (
    "</script><!--<script>window.ran=1</script><img src=x onerror='window.ran=1'>\"'{{7*7}}{% raw %}${7*7}&amp;=1+1"
)
FILLER = "Patient seen today, family visited.\r\n" * 400
NOTES = {
    "mild": "Patient seen today. Pressure ulcer.",
    "grave": f"\U0001f468\u200d\U0001f469\u200d\U0001f467 Jos\u00e9 e\u0301\r\n{FILLER}\U0001f600 Acute renal failure."
    f"\r\n{FILLER}Septic shock.\r\n{FILLER}Congestive heart failure.\r\n{FILLER}",
    "blank": " ",
    "heart": "Congestive heart failure and diabetes mellitus.",
}
IN_SIGHT = """(element) => {
    const box = element.getClientRects()[0];
    return element.contains(document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2));
}"""


def write_notes(folder, notes, **columns):
    rows = (json.dumps({"id": name, "text": text, **columns}) + "\n" for name, text in notes.items())
    (folder / "notes.jsonl").write_text("".join(rows))
    return folder / "notes.jsonl"


def report_of(pipe, folder, notes, **columns):
    report_files(pipe, [write_notes(folder, notes, **columns)], folder / "report.html", {})
    return folder / "report.html"


@pytest.fixture(scope="module")
def pipe(toy_model):
    return hf_dynpl.pipeline(toy_model)


@pytest.fixture(scope="module")
def report(pipe, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    with pytest.raises(ValueError, match="1 of 4 notes"):
        report_of(pipe, folder, NOTES)
    return folder / "report.html"


@pytest.fixture
def visit(browser):
    """Opens a report. It must raise no error, break no policy, and ask for no file but itself."""
    page, faults = browser.new_page(viewport={"width": 1366, "height": 768}), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))

    def open_report(file):
        page.goto(file.as_uri())
        return page

    yield open_report
    page.close()
    assert faults == []


def shown(page, selector):
    return page.locator(f"{selector}:visible").all_text_contents()


def choose(page, name):
    page.locator("#patients button", has_text=name).click()


def test_each_outcome_has_the_pipelines_list_and_what_it_leaves_out(visit, report, pipe):
    page, orders = visit(report), []
    choose(page, "grave")
    for place, outcome in enumerate(["died", "returned"]):
        page.locator("button.risk").nth(place).click()
        expected, everything = pipe(NOTES["grave"], outcome=outcome), pipe(NOTES["grave"], top_k=None)
        problems, codes = expected["problems"], [problem["code"] for problem in expected["problems"]]
        rest = sum(other["contribution"][outcome] for other in everything["problems"] if other["code"] not in codes)
        assert shown(page, ".name") == [problem["name"] for problem in problems]
        assert shown(page, ".problem td.number") == [percent(problem["probability"]) for problem in problems]
        assert shown(page, ".effect .number") == [*(signed(p["contribution"][outcome]) for p in problems), signed(rest)]
        listed = expected["base_log_odds"][outcome] + sum(problem["contribution"][outcome] for problem in problems)
        assert shown(page, ".account b") == [percent(1 / (1 + math.exp(-listed))), percent(expected["risks"][outcome])]
        assert page.inner_text("#name") == "grave"
        orders.append(codes)
    assert orders[0] != orders[1]


def test_the_usual_rate_is_the_training_splits(visit, report, toy_dataset):
    cards = shown(visit(report), ".risk")
    for card, outcome in zip(cards, ["died", "returned"], strict=True):
        labels = [row[outcome] for row in hf_dynpl.load_dataset(toy_dataset)["train"]["outcomes"]]
        assert f"the usual {percent(labels.count(1) / (len(labels) - labels.count(None)))}" in card


def test_the_worklist_sorts_by_the_chosen_risk_and_shows_what_was_not_scored(visit, report, pipe):
    page, risks = visit(report), {name: pipe(text)["risks"] for name, text in NOTES.items() if text.strip()}
    for place, outcome in enumerate(["died", "returned"]):
        page.select_option("#outcome", index=place)
        order = sorted(risks, key=lambda name: -risks[name][outcome])
        assert shown(page, "#patients bdi") == [*order, "blank"]
        assert shown(page, "#patients b") == [*(percent(risks[name][outcome]) for name in order), "Not scored"]
        assert (page.inner_text("#name"), shown(page, ".findings h3")) == (
            order[0],
            [f"Problem list: {outcome.title()}"],
        )
    choose(page, "blank")
    assert "could not be scored" in page.inner_text("#view")
    assert not shown(page, ".risk")
    page.fill("#search", "SUGAR")
    assert shown(page, "#patients bdi") == ["heart"]


@pytest.mark.parametrize(("width", "height"), [(1366, 768), (1024, 768), (768, 1024), (390, 800)])
def test_a_click_brings_the_evidence_into_sight_after_emoji_and_crlf(visit, report, pipe, width, height):
    page = visit(report)
    page.set_viewport_size({"width": width, "height": height})
    choose(page, "grave")
    assert page.text_content(".note-text") == NOTES["grave"].replace("\r\n", "\n")
    problems = pipe(NOTES["grave"], outcome="died")["problems"]
    assert len(problems) > 1
    for button, problem in zip(page.locator(".choose:visible").all(), problems, strict=True):
        button.click()
        phrases = [span["text"] for span in sorted(problem["evidence"], key=lambda span: span["start"])]
        assert "".join(page.locator("mark.chosen").all_text_contents()) == "".join(phrases).replace("\r\n", "\n")
        page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        assert page.locator("mark.current").first.evaluate(IN_SIGHT)
        assert button.evaluate(IN_SIGHT)
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_overlapping_evidence_is_marked_for_each_problem(visit, pipe, tmp_path):
    note = "\U0001f600 acute renal failure, as before. Today there is a rash"
    result = pipe(note, top_k=2)
    for problem, phrases in zip(result["problems"], [["acute renal", "rash"], ["renal failure"]], strict=True):
        problem["evidence"] = [{"start": note.index(p), "end": note.index(p) + len(p)} for p in phrases]
    write_report(tmp_path / "report.html", pipe.model.config, [patient_page(pipe, "one", note, result)])
    page, seen = visit(tmp_path / "report.html"), []
    for place in (0, 0, 0, 1):
        page.click(f".problem[data-problem='{place}']:visible .choose")
        seen.append("".join(shown(page, "mark.current")))
    assert seen == ["acute renal", "rash", "acute renal", "renal failure"]


def test_the_keyboard_reaches_everything_and_no_state_is_only_a_colour(visit, report):
    page = visit(report)
    controls = page.locator(":is(button, input, select, .note-text):not(#patients *):visible")
    for _ in range(controls.count() + 1):
        page.keyboard.press("Tab")
        assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") != "none"
        page.evaluate("document.activeElement.reached = true")
    assert controls.evaluate_all("(all) => all.every((element) => element.reached)")
    assert page.locator("#patients [aria-current]").evaluate("(element) => element.reached")

    page.focus("#patients [aria-current]")
    for name in shown(page, "#patients bdi"):
        assert page.inner_text("#name") == name
        page.keyboard.press("ArrowDown")
    page.keyboard.press("Home")
    page.locator("button.risk").nth(1).press("Space")
    assert shown(page, ".findings h3") == ["Problem list: Returned"]
    page.locator(".choose:visible").first.press("Enter")
    assert page.locator("mark.chosen").first.evaluate("(mark) => getComputedStyle(mark).textDecorationStyle") == "solid"
    assert shown(page, ".name")[0] in page.inner_text(".showing")
    assert all(figure[0] in "+-" or figure == "0.00" for figure in shown(page, ".effect .number"))


@pytest.mark.parametrize("count", [1, 2])
def test_hostile_text_stays_text(visit, toy_model, tmp_path, count):
    pipe = hf_dynpl.pipeline(toy_model)
    config, note = pipe.model.config, f"{HOSTILE} acute renal failure {HOSTILE}"
    config.problem_codes = [HOSTILE + code for code in config.problem_codes]
    config.problem_names = [name + HOSTILE for name in config.problem_names]
    config.outcomes, config.name_or_path = [HOSTILE, "returned"], "<img src=x>"
    config.provenance["data_access"] = "synthetic"
    page = visit(report_of(pipe, tmp_path, {f"{HOSTILE}{number}": note for number in range(count)}))
    page.locator(".choose:visible").first.click()
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.text_content("#name") == HOSTILE + "0"
    assert page.text_content("#view .note-text") == note
    assert "kidney" + HOSTILE in shown(page, ".name")
    assert (page.evaluate("window.ran"), page.locator("img").count()) == (None, 0)
    assert page.inner_text(".masthead .notice") == f"{RESEARCH_NOTICE} {SYNTHETIC_NOTICE}"


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not installed")
def test_each_printed_sheet_has_the_notice_and_its_patients_id(visit, report, tmp_path):
    def sheets():
        page.pdf(path=tmp_path / "report.pdf")
        text = subprocess.run(["pdftotext", tmp_path / "report.pdf", "-"], capture_output=True, text=True).stdout
        return text.split("\f")[:-1]

    page = visit(report)
    worklist, *patients = sheets()
    assert all(name in worklist for name in NOTES)
    assert [sheet.split()[0] for sheet in patients] == shown(page, "#patients bdi")
    assert all("research software" in sheet for sheet in patients)

    choose(page, "grave")
    page.check("#with-notes")
    page.evaluate("window.print = () => {}, null")
    page.click("#print-one")
    alone = sheets()
    assert all("grave" in sheet and "mild" not in sheet for sheet in alone)
    assert "".join(alone).count("Patient seen today") >= NOTES["grave"].count("Patient seen today")


def test_a_large_report_is_compressed_and_builds_only_the_patient_in_sight(visit, pipe, tmp_path, monkeypatch):
    monkeypatch.setattr("hf_dynpl.reporting.patient_report.PLAIN_CHARACTERS", 20_000)
    notes = {str(number): f"{toy.NOTE} \U0001f600 {HOSTILE} {number}" for number in range(250)}
    file = report_of(pipe, tmp_path, notes)
    assert "application/zlib" in file.read_text()
    page = visit(file)
    page.locator("#patients [aria-current]").press("End")
    assert (page.inner_text("#place"), page.text_content(".note-text")) == (
        "250 of 250",
        notes[page.inner_text("#name")],
    )
    assert (page.locator("#patients li").count(), page.locator(".patient").count()) == (250, 1)

    page.fill("#search", "24")
    page.evaluate("window.print = () => dispatchEvent(new Event('beforeprint')), null")
    page.click("#print-all")
    page.wait_for_selector("#printed article", state="attached")
    printed = page.locator("#printed .note-text").all_text_contents()
    assert printed == [notes[name] for name in shown(page, "#patients bdi")]
    assert notes["249"] in printed


def test_a_model_of_the_first_release_claims_no_usual_rate_and_a_cut_note_says_so(visit, tmp_path):
    pipe = hf_dynpl.pipeline(STORED / "dynpl")
    pipe.model.config.max_tokens = 5
    page = visit(report_of(pipe, tmp_path, {"long": toy.NOTE}))
    assert "no record of its training cohort's usual rates" in page.inner_text("#view")
    assert "usual" not in "".join(shown(page, ".risk"))
    assert "its start went unread" in page.inner_text("#view .notice")


def test_a_differential_names_what_was_given(visit, tmp_path):
    pipe, given = hf_dynpl.pipeline(STORED / "pooled-attention"), {"support": ["KIDNEY"], "ruled_out": ["skin"]}
    page = visit(report_of(pipe, tmp_path, {"a": toy.NOTE, "b": "Pressure ulcer."}, **given))
    expected = pipe({"text": toy.NOTE, **given})
    assert shown(page, ".name") == [item["name"] for item in expected]
    assert shown(page, "td.number:not(.muted)") == [percent(item["probability"]) for item in expected]
    assert [line.split() for line in shown(page, ".given")] == [["Known:", "kidney"], ["Ruled", "out:", "skin"]]
    page.click("#next")
    assert page.inner_text(".note-text") == "Pressure ulcer."


def test_a_differential_says_when_its_model_did_not_read_the_given_codes(visit, tmp_path):
    pipe = hf_dynpl.DiagnosisPipeline(model=make_model("text-only"), tokenizer=tiny_tokenizer(toy.FILLER))
    page = visit(report_of(pipe, tmp_path, {"a": toy.NOTE}, support=["c0"]))
    assert "reads only the note" in page.inner_text("#view .notice")
    assert not shown(visit(report_of(pipe, tmp_path, {"a": toy.NOTE})), "#view .notice")


def test_notes_with_one_id_are_told_apart(visit, pipe, tmp_path):
    files = [tmp_path / "ward-a.csv", tmp_path / "ward-b.csv"]
    files[0].write_text("text\nPressure ulcer.\nPatient stable.\n")
    files[1].write_text(f"text\n{toy.NOTE}\n")
    report_files(pipe, files, tmp_path / "report.html", {})
    page = visit(tmp_path / "report.html")
    assert sorted(shown(page, "#patients bdi")) == ["1 (note 1 of 2)", "1 (note 2 of 2)", "2"]
    assert (page.inner_text("#name"), page.inner_text(".note-text")) == ("1 (note 2 of 2)", toy.NOTE)


def test_conv_attn_shows_its_phrases(visit, tmp_path):
    pipe = hf_dynpl.pipeline(STORED / "conv-attn")
    page, expected = visit(report_of(pipe, tmp_path, {"a": toy.NOTE})), pipe(toy.NOTE)
    assert shown(page, ".risk b") == [percent(risk) for risk in expected["risks"].values()]
    assert shown(page, ".quote b") == [span["text"] for span in expected["evidence"]]
    page.locator(".quote").last.click()
    assert shown(page, "mark.current") == [expected["evidence"][-1]["text"]]


@pytest.mark.parametrize(
    ("kind", "says"), [("cnn-max", "risks only"), ("oracle", "does not know: rare"), ("dynpl", "Likeliest problems")]
)
def test_a_model_with_no_outcome_or_no_problem_list_has_a_page(visit, pipe, tmp_path, kind, says):
    shape, codes = {"vocab_size": len(pipe.tokenizer)}, {} if kind == "cnn-max" else {"problem_codes": ["a", "b"]}
    if kind == "dynpl":
        model = hf_dynpl.DynPLModel(hf_dynpl.DynPLConfig(**shape, **codes))
    else:
        model = hf_dynpl.BaselineModel(hf_dynpl.BaselineConfig(architecture=kind, outcomes=["y"], **shape, **codes))
    other = model.pipeline_class(model=model, tokenizer=pipe.tokenizer)
    page = visit(report_of(other, tmp_path, {"a": toy.NOTE, "b": toy.NOTE}, codes=["a", "rare"]))
    assert says in page.inner_text("#view")
    assert len(shown(page, ".risk")) == (kind != "dynpl")


def test_the_command_writes_a_private_file_with_its_options(cli, visit, toy_model, pipe, tmp_path):
    (tmp_path / "notes.csv").write_text(f'stay,body\n007,"{NOTES["heart"]}"\n')
    flags = ["--text-column=body", "--id-column=stay", "--outcome=returned", "--top-k=1"]
    done = cli("report", toy_model, tmp_path / "notes.csv", "--out", tmp_path / "r.html", *flags)
    assert (done.status, done.out) == (0, "")
    assert stat.S_IMODE((tmp_path / "r.html").stat().st_mode) == 0o600
    page = visit(tmp_path / "r.html")
    assert (page.inner_text("#name"), shown(page, ".name")) == ("007", ["heart"])
    assert "1 other likely problem, and 4 problems" in shown(page, ".rest")[0]


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ('{"text": "shock"}\n', ["--outcome=dead"], "This model has: died, returned"),
        ('{"text": "shock"}\n', ["--out=notes.jsonl"], "is not an HTML file"),
        ('{"text": "shock"}\n' * 1500 + "{broken\n", [], "1501"),
    ],
    ids=["outcome", "input", "broken"],
)
def test_a_mistake_leaves_no_file(cli, toy_model, tmp_path, monkeypatch, content, flags, message):
    monkeypatch.chdir(tmp_path)
    Path("notes.jsonl").write_text(content)
    done = cli("report", toy_model, "notes.jsonl", "--out=r.html", *flags)
    assert done.status == 1
    assert message in done.err
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("notes.jsonl", content)]
