import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dataset_builders import MimicBuilder, iter_corpus, load_dataset, read_notes
from dataset_builders.mimic.placement import find_subject_lists, read_subject_lists
from dataset_builders.mimic.sections import admission_note
from dataset_builders.synth import synthesize
from tests.dataset_builders.helpers import dropped, rows_by_id, write_csv
from tests.dataset_builders.mimic.hospital import Hospital

KEPT = {
    "Chief Complaint": "CHIEF COMPLAINT",
    "History of Present Illness": "PRESENT ILLNESS",
    "Past Medical History": "MEDICAL HISTORY",
    "Medications on Admission": "MEDICATIONS ON ADMISSION",
    "Allergies": "ALLERGIES",
    "Admission Physical Exam": "PHYSICAL EXAM",
    "Family History": "FAMILY HISTORY",
    "Social History": "SOCIAL HISTORY",
}
OTHERS = [
    *("Brief Hospital Course", "Hospital Course by System", "ICU Course", "Pertinent Results", "Laboratory Data"),
    *("Discharge Diagnosis", "Final Diagnoses", "Discharge Medications", "Discharge Condition", "Disposition"),
    *("Discharge Exam", "Physical Exam on Discharge", "Major Surgical or Invasive Procedure", "Followup Instructions"),
]


def cut(text, is_addendum=False):
    return admission_note([("Chief Complaint: cough\n" + text, is_addendum)])


@given(st.permutations([*KEPT, *OTHERS]), st.data())
def test_only_admission_sections_get_through_however_they_are_laid_out(headings, data):
    text = ""
    for heading in headings:
        case = data.draw(st.sampled_from([str, str.upper, str.lower]))
        before, after = data.draw(st.sampled_from(["\n", "\n\n", "\r\n  "])), data.draw(st.sampled_from(" \n"))
        text += f"{before}{case(heading)}:{after}" + (f"about {len(heading)}" if heading in KEPT else "LEAK\nLEAK")
    expected = "\n\n".join(f"{fixed}: about {len(heading)}" for heading, fixed in KEPT.items())
    assert admission_note([(text, False)]) == expected


@pytest.mark.parametrize(
    "turn",
    [
        *("\nDISCHARGE EXAM:", "\nOn discharge:", "\n\nDISCHARGE\n=====", "\nAt the time of discharge she was"),
        *(" On discharge,", " Discharge PE:", "\nExam upon d/c -", "\n**Discharge vitals**", "\nDay of discharge"),
        *("\nDISCHARGE:\nPhysical Exam:", "\nPatient expired.", " Brief Hospital Course:", "\nHOSPITAL COURSE"),
        *("\n\n___ PHYSICAL EXAM:", "\n___ EXAM:", "\n___:", "\nPhysical Exam:", "\nDSICHARGE EXAM", "\nPost-op:"),
        *("\nWhen discharged,", "\nOn the day of her discharge", "\n[**2101-1-9**] discharge", "\nCondition:"),
        *("\nLabs [**2101-1-2**]:", "\nEvents Overnight:", "\n\nCatheterization:", "\n2. Hospital course -"),
    ],
)
def test_the_exam_ends_where_the_stay_begins(turn):
    exam = "On admission:\nVS: 98.6 at 10:30\nEyes: no discharge\n\nHEENT: normal\nLungs: clear."
    expected = f"CHIEF COMPLAINT: cough\n\nPHYSICAL EXAM: {exam}"
    assert cut(f"Physical Exam:\n{exam}{turn} LEAK\nLungs: LEAK".replace("COURSE LEAK", "COURSE\nLEAK")) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Hospital course: better\nPhysical exam: LEAK",
        "Hospital course: better\nMedications:\nLEAK",
        "Hospital course:\n# Allergies: LEAK\nShe gave a\nsocial history\nLEAK",
        "Allergies: none\nHospital course: better\nAllergies: LEAK",
        "Past medical history: none\nPertinent results:\nMedical history: LEAK\nEXAMINATION: LEAK",
        "Hospital course:\n# Home medications: LEAK\n# Sepsis: LEAK",
        "Hospital course:\n- Medications on admission: LEAK",
        "HPI: x\nDischarge diagnosis: y\nMedications:\nLEAK",
        "Pertinent results:\nCT head\nHISTORY: LEAK",
    ],
)
def test_a_kept_heading_inside_a_dropped_section_opens_nothing(text):
    assert "LEAK" not in cut(text)


@pytest.mark.parametrize(
    "heading",
    [
        *("\n___ Surgical or Invasive Procedure:\n", "Major ___ or Invasive Procedure: ", "___ Medications:\n"),
        *("Hospital Course:10 days ", "Pertinent Results:03:15AM ", "HOSPITAL COURSE  She was ", "Laboratory Data\n"),
        *("Brief Hospital Course By Problem And By Date\n", "Cause of death: ", "Final Dx: ", "Discharged to: "),
        *("Dictated by: Dr. Lee\ncc: ", "Discharge instructions:\nReason for admission: ", "FOLLOW-UP\n"),
    ],
)
def test_masked_and_unusual_headings_end_a_section(heading):
    text = f"HPI: fever\nMedications on Admission:\naspirin\n{heading}LEAK"
    assert admission_note([(text, False)]) == "PRESENT ILLNESS: fever\n\nMEDICATIONS ON ADMISSION: aspirin"


@pytest.mark.parametrize(
    "text",
    [
        "PHYSICAL EXAMINATION AT TIME OF ADMISSION:  KEPT",
        "Physical Exam:\nOn admission\nPHYSICAL EXAM:\nAbdomen: soft\nBowel sounds: KEPT",
        "Physical Exam:\n___ PHYSICAL EXAM:\nVS: KEPT",
        "Attending: ___\n___ of Present Illness:\nKEPT",
        "Attending: ___\nPast ___ History:\nKEPT",
        "Attending: ___\nMedications on Admission:81 mg of KEPT",
        "HPI: in the ED\n- Labs: lactate 4\n- Consults: surgery\nOn the floor she was KEPT",
        "HPI: She was told to\nfollow up\nin clinic.\nPhysical Exam: KEPT",
        "HPI: She came to another ward last year, where she had a long\nhospital course complicated by KEPT",
        "PMH: asthma\nReview of systems: none\nPast Surgical History: KEPT",
        "Meds: see below\nBrief Hospital Course: better\nMedications on Admission:\nKEPT",
        "Discharge diagnosis: sepsis\nHPI: fever\nPhysical Exam: KEPT",
    ],
)
def test_what_was_known_at_admission_is_not_lost(text):
    assert cut(text).count("KEPT") == 1


def test_prose_and_list_entries_are_not_headings():
    illness = (
        "Fell at home.\nIn the ED, vitals\nwere: T 98.\nLabs were notable for:\nlactate 4. On discharge from rehab."
    )
    history = "Atrial fibrillation: on warfarin\n1. CARDIAC RISK FACTORS:\ndiabetes"
    note = cut(f"HPI: {illness}\nPMH:\n{history}\nPast Surgical History: none")
    assert note == f"CHIEF COMPLAINT: cough\n\nPRESENT ILLNESS: {illness}\n\nMEDICAL HISTORY: {history}\n none"
    assert "LEAK" not in cut("Physical exam: LEAK", is_addendum=True)


@pytest.fixture(params=["mimic3", "mimic4"])
def hospital(request):
    hospital = Hospital(request.param)
    for subject in (1, 2, 3, 4):
        hospital.patient(subject)
    # Patient 1's admissions come in the reverse order of their ids, and the second has no summary.
    for hadm, start, code in ((13, 0, "4019"), (12, 1000, "4280"), (11, 2000, "0389")):
        hospital.admission(1, hadm, start, start + 100, codes=[code])
    hospital.code(13, "3891", "procedures_icd")
    hospital.note(13, "HPI: added", 50, None, summary=True, addendum=True)
    for _ in range(2):
        hospital.note(13, "HPI: first\nDischarge Diagnosis: LEAK", 100, None, summary=True)
    hospital.note(12, "HPI: a nurse's note")
    hospital.note(11, "___ Complaint: third", summary=True)
    for subject, kind, text in ((2, "URGENT", "PMH: x"), (3, "NEWBORN", "HPI: born"), (4, "URGENT", "Allergies: x")):
        hospital.admission(subject, subject, kind=kind)
        hospital.note(subject, text, summary=True)
    if request.param == "mimic3":
        hospital.note(2, "PMH: LEAK", summary=True, iserror=1)
    return hospital


def test_the_admission_task(hospital, tmp_path):
    manifest, rows = hospital.build(tmp_path, task="admission", corpus=False)
    texts = {"13": "PRESENT ILLNESS: first\nadded", "11": "CHIEF COMPLAINT: third", "2": "MEDICAL HISTORY: x"}
    assert {name: row["text"] for name, row in rows.items()} == texts
    assert rows["13"]["codes"] == ["icd9dx:4019"] and "outcomes" not in rows["13"]
    assert list(dropped(manifest).values()) == [1, 1, 1] and manifest.split_rule.startswith("70/10/20")
    assert not [step for step in manifest.flow if re.search("only admission|given lists", step["step"])]


def test_the_readmission_task_with_given_lists(hospital, tmp_path):
    lists = {"mimic_train.csv": [2], "mimic_val.csv": [4], "mimic_test.csv": [1]}
    for name, subjects in lists.items():
        write_csv(tmp_path / name, [["SUBJECT_ID"], subjects])
    hospital.build(tmp_path, task="readmission", splits=tmp_path)
    notes = read_notes([tmp_path / "out"], list_columns=["prior_codes"])
    assert [(note.id, note.lists["prior_codes"]) for note in notes] == [("13", []), ("11", ["icd9dx:4280"])]
    assert load_dataset(tmp_path / "out").num_rows == {"train": 0, "validation": 0, "test": 2}
    assert {patient for patient, _ in iter_corpus(tmp_path / "out")} == {"2", "3", "4"}

    write_csv(tmp_path / "mimic_train.csv", [["SUBJECT_ID"], [3]])
    manifest, _ = hospital.build(tmp_path, task="admission", splits=tmp_path)
    assert dropped(manifest)["patient is in none of the given lists"] == 1
    write_csv(tmp_path / "mimic_train.csv", [["SUBJECT_ID"], [1]])
    with pytest.raises(ValueError, match=r"mimic_test\.csv, row 2.*in mimic_train\.csv too"):
        hospital.build(tmp_path, task="admission", splits=tmp_path)
    with pytest.raises(ValueError, match="0 lists for train"):
        hospital.build(tmp_path, task="admission", splits=tmp_path / "raw")


@pytest.mark.parametrize("schema", ["mimic3", "mimic4"])
def test_generated_summaries_keep_their_history_and_lose_their_course(tmp_path, schema):
    synthesize(tmp_path / "raw", 60, schema=schema)
    manifest = MimicBuilder.build(tmp_path / "out", paths=tmp_path / "raw", schema=schema, task="admission")
    texts = [row["text"] for row in rows_by_id(tmp_path / "out").values()]
    assert manifest.access == "synthetic" and len(texts) > 40
    assert sum("PHYSICAL EXAM: " in text and "PRESENT ILLNESS: " in text for text in texts) > 0.9 * len(texts)
    assert not re.search(r"(?i)discharge|hospital\s+(course|day)|pertinent|BLOOD WBC-", "\n".join(texts))


def test_the_published_lists_are_read_whole(real_data):
    files = find_subject_lists(real_data / "admission-splits")
    splits = list(read_subject_lists(files).values())
    for split, file in files.items():
        assert splits.count(split) == len(set(file.read_text().split())) - 1
