-- MIMIC-IV under the names that the cohorts use. mimic3.sql makes the same views.

CREATE VIEW patients AS SELECT subject_id, gender, dod::DATE AS dod FROM raw_patients;

CREATE VIEW admissions AS
SELECT a.*, p.anchor_age + year(a.admittime) - p.anchor_year AS age,
    coalesce(upper(trim(admission_type)) = 'NEWBORN' OR age = 0, false) AS newborn
FROM raw_admissions a LEFT JOIN raw_patients p USING (subject_id);

CREATE VIEW stays AS SELECT subject_id, hadm_id, stay_id, intime, outtime FROM raw_icustays;

CREATE VIEW coded AS
SELECT hadm_id, seq_num, 'dx' AS kind, 'icd' || icd_version || 'dx' AS system, icd_code AS written FROM raw_diagnoses_icd
UNION ALL
SELECT hadm_id, seq_num, 'pr', 'icd' || icd_version || 'pr', icd_code FROM raw_procedures_icd;

CREATE VIEW titles AS
SELECT 'icd' || icd_version || 'dx' AS system, icd_code AS written, long_title FROM raw_d_icd_diagnoses
UNION ALL
SELECT 'icd' || icd_version || 'pr', icd_code, long_title FROM raw_d_icd_procedures;

-- Reports have the types DS and RR, and their addenda AD and AR.
CREATE MACRO common_notes(source, summaries) AS TABLE
SELECT subject_id, hadm_id, charttime AS charted, charttime, storetime,
    summaries AS is_summary,
    coalesce(upper(trim(note_type)) IN ('AD', 'AR'), false) AS is_addendum,
    false AS is_error,
    {'addendum': is_addendum, 'number': note_seq, 'id': note_id} AS tie,
    text
FROM query_table(source);

CREATE VIEW from_discharge AS FROM common_notes('raw_discharge', true);
CREATE VIEW from_radiology AS FROM common_notes('raw_radiology', false);
