-- MIMIC-III under the names that the cohorts use. mimic4.sql makes the same views.

CREATE VIEW patients AS SELECT subject_id, gender, dod::DATE AS dod FROM raw_patients;

-- Those over 89 come out as 300 years old, which is still the oldest band.
CREATE VIEW admissions AS
SELECT a.*, date_sub('year', p.dob, a.admittime) AS age, coalesce(upper(trim(admission_type)) = 'NEWBORN', false) AS newborn
FROM raw_admissions a LEFT JOIN raw_patients p USING (subject_id);

CREATE VIEW stays AS SELECT subject_id, hadm_id, icustay_id AS stay_id, intime, outtime FROM raw_icustays;

CREATE VIEW coded AS
SELECT hadm_id, seq_num, 'dx' AS kind, 'icd9dx' AS system, icd9_code AS written FROM raw_diagnoses_icd
UNION ALL
SELECT hadm_id, seq_num, 'pr', 'icd9pr', icd9_code FROM raw_procedures_icd;

CREATE VIEW titles AS
SELECT 'icd9dx' AS system, icd9_code AS written, long_title FROM raw_d_icd_diagnoses
UNION ALL
SELECT 'icd9pr', icd9_code, long_title FROM raw_d_icd_procedures;

-- `tie` orders notes that were charted at the same moment.
CREATE VIEW from_noteevents AS
SELECT subject_id, hadm_id, coalesce(charttime, chartdate) AS charted, charttime, storetime,
    coalesce(lower(trim(category)) = 'discharge summary', false) AS is_summary,
    coalesce(lower(trim(description)) = 'addendum', false) AS is_addendum,
    coalesce(iserror <> 0, false) AS is_error,
    {'addendum': false, 'number': row_id, 'id': ''} AS tie,
    text
FROM raw_noteevents;
