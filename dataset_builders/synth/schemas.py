"""How MIMIC-III and MIMIC-IV differ: their files and columns, and what each hospital record holds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Schema:
    name: str
    tables: dict[str, tuple[str, str]]  # role -> (path without the suffix, header)
    first_ids: tuple[int, int, int]  # of subjects, admissions and stays
    id_range: int
    newborn_share: float
    ward_only_share: float  # of later admissions
    split_stay_share: float
    icd10_share: float
    icu_notes: dict[str, float]  # notes a day, by kind
    ward_notes: dict[str, float]
    clinic_notes: dict[str, float]  # notes an admission, written between admissions
    least_icu_days: float  # a stay is charted as if it were this much longer: arrival brings a burst of notes
    blank: str | None  # what replaces a de-identified span, if not a `[** **]` tag

    @property
    def icd_versions(self) -> tuple[int, ...]:
        return (9, 10) if self.icd10_share else (9,)


MIMIC3 = Schema(
    name="mimic3",
    tables={
        "patients": ("PATIENTS", "ROW_ID,SUBJECT_ID,GENDER,DOB,DOD,DOD_HOSP,DOD_SSN,EXPIRE_FLAG"),
        "admissions": (
            "ADMISSIONS",
            "ROW_ID,SUBJECT_ID,HADM_ID,ADMITTIME,DISCHTIME,DEATHTIME,ADMISSION_TYPE,ADMISSION_LOCATION,"
            "DISCHARGE_LOCATION,INSURANCE,LANGUAGE,RELIGION,MARITAL_STATUS,ETHNICITY,EDREGTIME,EDOUTTIME,DIAGNOSIS,"
            "HOSPITAL_EXPIRE_FLAG,HAS_CHARTEVENTS_DATA",
        ),
        "stays": (
            "ICUSTAYS",
            "ROW_ID,SUBJECT_ID,HADM_ID,ICUSTAY_ID,DBSOURCE,FIRST_CAREUNIT,LAST_CAREUNIT,FIRST_WARDID,LAST_WARDID,"
            "INTIME,OUTTIME,LOS",
        ),
        "dx": ("DIAGNOSES_ICD", "ROW_ID,SUBJECT_ID,HADM_ID,SEQ_NUM,ICD9_CODE"),
        "pr": ("PROCEDURES_ICD", "ROW_ID,SUBJECT_ID,HADM_ID,SEQ_NUM,ICD9_CODE"),
        "dx_titles": ("D_ICD_DIAGNOSES", "ROW_ID,ICD9_CODE,SHORT_TITLE,LONG_TITLE"),
        "pr_titles": ("D_ICD_PROCEDURES", "ROW_ID,ICD9_CODE,SHORT_TITLE,LONG_TITLE"),
        "notes": (
            "NOTEEVENTS",
            "ROW_ID,SUBJECT_ID,HADM_ID,CHARTDATE,CHARTTIME,STORETIME,CATEGORY,DESCRIPTION,CGID,ISERROR,TEXT",
        ),
    },
    first_ids=(1, 100_000, 200_000),
    id_range=100_000,
    newborn_share=0.12,
    ward_only_share=0.04,
    split_stay_share=0.0,
    icd10_share=0.0,
    icu_notes={"shift": 1.95, "nursing": 0.6, "physician": 0.65, "respiratory": 0.15, "radiology": 0.8, "ecg": 0.25,
               "echo": 0.08, "social": 0.04},
    ward_notes={"radiology": 0.4, "ecg": 0.15},
    clinic_notes={"radiology": 2.6, "ecg": 1.1},
    least_icu_days=0.7,
    blank=None,
)  # fmt: skip

_NOTE_COLUMNS = "note_id,subject_id,hadm_id,note_type,note_seq,charttime,storetime,text"
MIMIC4 = Schema(
    name="mimic4",
    tables={
        "patients": ("hosp/patients", "subject_id,gender,anchor_age,anchor_year,anchor_year_group,dod"),
        "admissions": (
            "hosp/admissions",
            "subject_id,hadm_id,admittime,dischtime,deathtime,admission_type,admit_provider_id,admission_location,"
            "discharge_location,insurance,language,marital_status,race,edregtime,edouttime,hospital_expire_flag",
        ),
        "stays": ("icu/icustays", "subject_id,hadm_id,stay_id,first_careunit,last_careunit,intime,outtime,los"),
        "dx": ("hosp/diagnoses_icd", "subject_id,hadm_id,seq_num,icd_code,icd_version"),
        "pr": ("hosp/procedures_icd", "subject_id,hadm_id,seq_num,chartdate,icd_code,icd_version"),
        "dx_titles": ("hosp/d_icd_diagnoses", "icd_code,icd_version,long_title"),
        "pr_titles": ("hosp/d_icd_procedures", "icd_code,icd_version,long_title"),
        "discharge": ("note/discharge", _NOTE_COLUMNS),
        "notes": ("note/radiology", _NOTE_COLUMNS),
    },
    first_ids=(10_000_000, 20_000_000, 30_000_000),
    id_range=10_000_000,
    newborn_share=0.0,
    ward_only_share=0.3,
    split_stay_share=0.06,
    icd10_share=0.5,
    icu_notes={"radiology": 1.5},
    ward_notes={"radiology": 0.4},
    clinic_notes={"radiology": 3.0},
    least_icu_days=2.5,
    blank="___",
)

SCHEMAS = {schema.name: schema for schema in (MIMIC3, MIMIC4)}
