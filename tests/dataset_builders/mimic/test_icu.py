import pytest

from dataset_builders import MimicBuilder, read_titles
from tests.dataset_builders.helpers import dropped, rows_by_id
from tests.dataset_builders.mimic.hospital import DAY, MINUTE, Hospital, at

OUT = 60
MONTH = 30 * DAY


@pytest.fixture(params=["mimic3", "mimic4"])
def hospital(request):
    return Hospital(request.param)


def having(outcome, rows):
    return sorted(int(name) for name, row in rows.items() if row["outcomes"][outcome])


@pytest.mark.parametrize(
    ("schema", "folder", "counts"),
    [("mimic3", "mimic-iii-demo", [105, 7, 18, 16, 26]), ("mimic4", "mimic-iv-demo", [124, 8, 17, 6, 10])],
)
def test_the_demo_databases_give_the_reference_counts(real_data, tmp_path, schema, folder, counts):
    manifest = MimicBuilder.build(tmp_path, paths=[real_data / folder], schema=schema, min_notes=0)
    rows = rows_by_id(tmp_path)
    assert [len(rows), *(len(having(outcome, rows)) for outcome in manifest.outcomes)] == counts
    assert manifest.flow[-1]["remaining"] == counts[0]
    assert (manifest.access, manifest.published_counts) == ("credentialed", {})
    assert read_titles(tmp_path)["icd9dx:4019"] == "Unspecified essential hypertension"


def test_who_is_kept(hospital, tmp_path):
    hospital.case(1, age=18)
    hospital.case(2, age=17)
    hospital.case(3, age=300 if hospital.schema == "mimic3" else 91)
    hospital.case(4, died=OUT)
    hospital.case(5, died=OUT + MINUTE)
    hospital.case(6, died=OUT + 5, end=OUT - 1)  # the earlier of the two times counts
    hospital.case(7, died=OUT + 5, end=2 * DAY + MINUTE)  # but not 00:01 on the day of death
    hospital.case(8, dod=2 * DAY)
    hospital.case(9, dod=DAY)
    hospital.case(10, expired=True, end=OUT)
    hospital.stay(1, 11, 200, None)
    hospital.subject_of[99] = 1
    hospital.stay(99, 12)
    manifest, rows = hospital.build(tmp_path, min_notes=0)
    assert sorted(map(int, rows)) == [1, 3, 5, 7, 8]
    assert dropped(manifest) == {
        "no record of the admission or the patient": 1,
        "time in or time out unknown": 1,
        "under 18 at admission, or age unknown": 1,
        "died before leaving the ICU": 4,
    }
    assert rows["3"]["groups"] == {"sex": "female", "age_band": "80+"}
    assert having("bounceback", rows) == [1]  # to a stay that is not kept


@pytest.mark.parametrize("protocol", ["strict", "paper"])
def test_outcomes_at_their_boundaries(hospital, tmp_path, protocol):
    for number, gap in ((1, DAY - MINUTE), (2, DAY)):
        hospital.case(number)
        hospital.stay(number, 100 + number, OUT + gap, 200)
    for number, gap in ((3, MONTH), (4, MONTH + MINUTE), (5, MONTH + DAY)):
        hospital.case(number)
        hospital.admission(number, 100 + number, OUT + gap, 2000)
        hospital.stay(100 + number, 100 + number, OUT + gap, 1000)
        hospital.case(10 + number, died=OUT + gap, end=OUT + gap)
    hospital.case(6, dod=2 * DAY + MONTH)
    hospital.case(7, dod=3 * DAY + MONTH)
    hospital.case(8, died=100, end=100)
    hospital.admission(8, 108, 100.5, 110)  # an organ donor
    hospital.stay(108, 108, 100.5, 110)
    _, rows = hospital.build(tmp_path, min_notes=0, protocol=protocol)
    paper = protocol == "paper"
    assert ("101" in rows) == paper
    assert having("bounceback", rows) == ([1, 2] if paper else [2])
    assert having("readmission_30d", rows) == ([1, 2, 3, 4, 8] if paper else [2, 3])
    assert having("mortality_in_hospital", rows) == [8, 13, 14, 15]
    assert having("mortality_30d", rows) == ([6, 8, 13, 14] if paper else [6, 8, 13])


@pytest.mark.parametrize(
    ("protocol", "expected"),
    [("strict", "unstored first second last"), ("paper", "unstored summary first second late same-day last")],
)
def test_which_notes_are_read_and_in_what_order(hospital, tmp_path, protocol, expected):
    hospital.case(1)
    hospital.note(1, "last", OUT - MINUTE, OUT - MINUTE)
    hospital.note(1, "second", 30, 31, row_id=110, note_seq=110)
    hospital.note(1, "first", 30, 40, row_id=99, note_seq=99)
    hospital.note(1, "unstored", 10, None)
    hospital.note(1, "summary", 20, 21, summary=True)
    hospital.note(1, "late", 50, OUT)
    hospital.note(1, "same-day", 51, None)
    hospital.note(1, "after", OUT, OUT)
    hospital.note(1, " \n ")
    hospital.note(None, "outpatient", subject_id=1)
    if hospital.schema == "mimic3":
        hospital.note(1, "error", iserror=1)
        hospital.note(1, "dated only", 50, None, charttime=None)
        hospital.note(1, "dated early and stored late", 1, OUT + 1, charttime=None, iserror=int(protocol == "paper"))
    _, rows = hospital.build(tmp_path, protocol=protocol)
    assert rows["1"]["text"].split("\n\n") == expected.split()


@pytest.mark.parametrize(("protocol", "bounceback"), [("strict", [1]), ("paper", [])])
def test_a_return_without_notes_counts_only_in_the_strict_protocol(tmp_path, protocol, bounceback):
    hospital = Hospital()
    hospital.case(1)
    hospital.admission(1, 2, 600, 700)
    hospital.stay(2, 2, 600, 650)
    for number in range(3):
        hospital.note(1, f"note {number}")
    hospital.note(2, "only one", 601, 602)
    manifest, rows = hospital.build(tmp_path, protocol=protocol)
    assert having("readmission_30d", rows) == bounceback
    assert dropped(manifest) == {"fewer than 3 usable notes (--min-notes)": 1}


@pytest.mark.parametrize(
    ("options", "shown"), [({"min_notes": 1}, True), ({"min_notes": 0, "protocol": "paper"}, False)]
)
def test_the_flow_has_only_the_steps_that_can_apply(tmp_path, options, shown):
    hospital = Hospital()
    hospital.case(1)
    hospital.note(1, "a note")
    steps = " ".join(step["step"] for step in hospital.build(tmp_path, **options)[0].flow)
    assert ("joined" in steps, "usable notes" in steps, "given lists" in steps) == (shown, shown, False)


def test_joined_stays_keep_the_first_id_and_the_last_time(tmp_path):
    hospital = Hospital("mimic4")
    hospital.patient(1)
    hospital.admission(1, 1)
    for stay, start, end in ((30, 0, 40), (20, 5, 10), (10, 60, 80)):
        hospital.stay(1, stay, start, end)
    hospital.note(1, "addendum", 70, 71, addendum=True)
    hospital.note(1, "report", 70, 71)
    _, rows = hospital.build(tmp_path, min_notes=1)
    assert {name: row["text"] for name, row in rows.items()} == {"30": "report\n\naddendum"}


def test_codes_keep_their_zeros_and_their_system(hospital, tmp_path):
    hospital.case(1, codes=["0389", "V4581", "0389", None, "?"])
    hospital.code(1, "0389", "procedures_icd")
    expected = ["icd9dx:0389", "icd9dx:V4581", "icd9pr:0389"]
    if hospital.schema == "mimic4":
        hospital.code(1, "I10    ", version=10)
        expected.insert(2, "icd10dx:I10")
    manifest, rows = hospital.build(tmp_path, min_notes=0)
    assert rows["1"]["codes"] == expected
    assert any(remark.endswith("empty or malformed: 2.") for remark in manifest.remarks)


def test_age_is_in_whole_years_on_the_day_of_admission(tmp_path):
    hospital = Hospital()
    for number, start in ((1, DAY - MINUTE), (2, DAY)):
        hospital.case(number, start=start)
        hospital.tables["patients"][-1]["dob"] = at(DAY).replace(year=2132)
    assert list(hospital.build(tmp_path, min_notes=0)[1]) == ["2"]
