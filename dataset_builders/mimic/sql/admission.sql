-- One row a hospital admission. `cohort.dropped` is the first rule that it fails, as a position in `ADMISSION_DROPS`.

CREATE MACRO is_usable(n) AS n.is_summary AND n.has_text AND NOT n.is_error;

-- The previous admission is looked for among all of them, kept or not. Ids are random, and say nothing of order.
CREATE TABLE cohort AS
SELECT a.hadm_id, a.subject_id, a.admittime, p.gender, a.age, shard,
    coalesce(c.codes, []) AS codes,
    coalesce(lag(c.codes) OVER (PARTITION BY a.subject_id ORDER BY a.admittime, a.hadm_id), []) AS prior_codes,
    CASE
        WHEN p.subject_id IS NULL THEN 0
        WHEN a.newborn THEN 1
        WHEN task() = 'readmission'
            AND (a.admittime IS NULL OR count(a.admittime) OVER (PARTITION BY a.subject_id) < 2) THEN 2
        WHEN NOT listed THEN 3
        WHEN a.hadm_id NOT IN (SELECT hadm_id FROM notes n WHERE is_usable(n) AND hadm_id IS NOT NULL) THEN 4
    END AS dropped
FROM admissions a
LEFT JOIN patients p ON p.subject_id = a.subject_id
LEFT JOIN placement ON placement.subject_id = a.subject_id
LEFT JOIN admission_codes c ON c.hadm_id = a.hadm_id;
