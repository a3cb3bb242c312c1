-- One row an ICU stay. `cohort.dropped` is the first rule that a stay fails, as a position in `ICU_DROPS`.
-- protocol() and min_notes() are the build's options.

CREATE MACRO is_strict() AS protocol() = 'strict';

CREATE MACRO within_30_days(moment, start) AS
    if(is_strict(), moment <= start + INTERVAL 30 DAY, moment < start + INTERVAL 31 DAY);

-- MIMIC-IV splits a stay at a trip to the operating room: stays under 24 hours apart are one.
CREATE TABLE joined_stays AS
WITH marked AS (
    SELECT *, coalesce(is_strict() AND intime < max(outtime) OVER earlier + INTERVAL 24 HOUR, false) AS continues
    FROM stays
    WINDOW earlier AS (PARTITION BY hadm_id ORDER BY intime, stay_id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
), numbered AS (
    SELECT *, count_if(NOT continues) OVER (PARTITION BY hadm_id ORDER BY intime, stay_id) AS spell FROM marked
)
SELECT subject_id, hadm_id, first(stay_id ORDER BY intime, stay_id) AS stay_id, min(intime) AS intime,
    if(last(outtime ORDER BY intime, stay_id) IS NULL, NULL, max(outtime)) AS outtime
FROM numbered
GROUP BY subject_id, hadm_id, spell;

-- A discharge at 00:00 or 00:01 on the day of death is a date without a time, not an earlier death.
CREATE TABLE deaths AS
SELECT subject_id,
    min(least(deathtime, if(dischtime::DATE = deathtime::DATE AND dischtime::TIME < '00:02', NULL, dischtime))) AS died
FROM admissions
WHERE hospital_expire_flag = 1
GROUP BY subject_id;

-- What could be read on leaving the ICU. Without both times, only an earlier day proves that a note was there.
CREATE MACRO is_usable(n, outtime) AS
    n.has_text AND NOT n.is_error AND if(
        is_strict(),
        NOT n.is_summary AND coalesce(n.storetime < outtime, true)
            AND n.charted < if(n.charttime IS NULL OR n.storetime IS NULL, outtime::DATE, outtime),
        n.charted < if(n.charttime IS NULL, outtime::DATE, outtime)
    );

CREATE TABLE described_stays AS
WITH counted AS (
    SELECT s.stay_id, count(*) AS notes
    FROM joined_stays s JOIN notes n ON n.hadm_id = s.hadm_id AND is_usable(n, s.outtime)
    GROUP BY s.stay_id
)
SELECT s.*, coalesce(notes, 0) >= min_notes() AS has_notes, died
FROM joined_stays s LEFT JOIN counted USING (stay_id) LEFT JOIN deaths USING (subject_id);

-- Organ donors are readmitted minutes after dying, which is no readmission.
CREATE TABLE returns AS
SELECT s.stay_id, bool_or(later.hadm_id = s.hadm_id) AS bounceback, min(later.intime) AS returned
FROM described_stays s JOIN described_stays later ON later.subject_id = s.subject_id AND later.intime > s.intime
WHERE if(is_strict(), coalesce(later.intime <= later.died, true), later.has_notes)
GROUP BY s.stay_id;

CREATE TABLE cohort AS
SELECT s.stay_id, s.subject_id, s.hadm_id, s.intime, s.outtime, p.gender, a.age, shard,
    coalesce(c.codes, []) AS codes,
    {
        'bounceback': coalesce(bounceback, false)::TINYINT,
        'readmission_30d': coalesce(within_30_days(returned, s.outtime), false)::TINYINT,
        'mortality_in_hospital': coalesce(a.hospital_expire_flag = 1, false)::TINYINT,
        'mortality_30d': coalesce(within_30_days(died, s.outtime), p.dod <= s.outtime::DATE + 30, false)::TINYINT
    } AS outcomes,
    CASE
        WHEN a.hadm_id IS NULL OR p.subject_id IS NULL THEN 0
        WHEN s.intime IS NULL OR s.outtime IS NULL THEN 1
        WHEN a.age IS NULL OR a.age < 18 THEN 2
        WHEN coalesce(died <= s.outtime, p.dod < s.outtime::DATE) THEN 3
        WHEN NOT has_notes THEN 4
        WHEN NOT listed THEN 5
    END AS dropped
FROM described_stays s
LEFT JOIN admissions a ON a.hadm_id = s.hadm_id AND a.subject_id = s.subject_id
LEFT JOIN patients p ON p.subject_id = s.subject_id
LEFT JOIN placement ON placement.subject_id = s.subject_id
LEFT JOIN returns ON returns.stay_id = s.stay_id
LEFT JOIN admission_codes c ON c.hadm_id = s.hadm_id;
