# The order of each kind of note. A number that ends a slot is its chance (for a mention, each condition's).
#
#   <neuro>               a paragraph of paragraphs.yaml
#   <lung nursing .3>     mentions of a group of the case's conditions, in a frame of wording.yaml
#   <+exam>               another layout
#   <=history>            another layout, written once an admission and copied forward
#   <$age>                a fact of the case
#   # Heading             a heading, in the note's own letter case, with or without a blank line before it
#
# Groups: a course (acute, chronic, procedure); a system (lung, lung_diagnoses, lung_absent); diagnoses; absent;
# family; reason (for admission); known (chronic and written down on arrival); showing (acute and evident on arrival).

history: |-
  <$age> yo <$sex>, <chronic listed .6>admitted <$admitted>. <reason arrival><reason suspected .9><acute suspected .4><family family .3><arrival>

systems: |-
  NEURO: <neuro> <neuro_diagnoses nursing .22><neuro seen .15><neuro given .1><neuro_absent denied .08>
  CV: <cardiac> <cardiac_diagnoses nursing .22><cardiac seen .15><cardiac given .1><cardiac_absent denied .08>
  RESP: <lung> <lung_diagnoses nursing .22><lung seen .15><lung given .1><lung_absent denied .08>
  GI: <gut> <gut_diagnoses nursing .22><gut seen .15><gut given .1><gut_absent denied .08>
  GU: <renal> <renal_diagnoses nursing .22><renal seen .15><renal given .1><renal_absent denied .08>
  ID/HEME: <infection> <infection nursing .25><infection given .15><blood_diagnoses nursing .2><blood seen .15><infection_absent denied .1>
  SKIN/ACCESS: <skin> <procedure done .22>
  COMFORT/ACTIVITY: <comfort> <activity .8>
  <monitoring>

shift: |
  <shift_title>
  <=history .4>
  <+systems>
  SOCIAL: <visits> <teaching .6> <family family .04>
  <events .7>
  <labs .4>
  PLAN: <general nursing .25><general seen .12><general given .1><nursing_plan>

nursing: |
  <=history>
  <acute item .5>Assessment:
  <+systems>
  <flowsheet>
  <labs>
  Action:
  <actions> <diagnoses given .15>
  Response:
  <response> <teaching> <visits> <general nursing .3>
  Plan:
  <nursing_plan>

physician: |
  Chief Complaint: <reason complaint>HPI:
  <=history>
  24 Hour Events:
  <events> <procedure done .5><absent denied .2>
  Allergies: <=allergies>
  Other medications:
  <chronic medication .5><medications>
  <medications>
  <acute given .4>
  Past medical, family and social history:
  <=background>
  <systems_review>
  Flowsheet Data as of <$admitted>
  <flowsheet>
  <respiratory_care>
  <comfort> <activity>
  Physical Examination
  <exam>
  <diagnoses seen .2>
  Labs / Radiology
  <labs>
  <labs>
  <labs>
  <labs>
  <cultures>
  <lung film .4><chest_film>
  <ecg>
  Assessment and Plan
  <=history>
  <=problems>
  <assessment>
  <nursing_plan> <placement>
  <icu_care>
  <attestation>

background: |-
  <chronic item .7><surgical_history>
  <family family><family_history>
  <social>

problems: |-
  <acute problem .8><chronic problem .55>

allergies: |-
  <allergies>

respiratory: |
  Respiratory Care
  <respiratory_care> <lung_diagnoses nursing .4><lung seen .3>
  <lung>
  <monitoring>

social: |
  <=history>
  <social>
  <visits> <family family .5>
  <placement>

neonatal: |
  <neonatal_title>
  <neonatal> <newborn nursing .3><newborn seen .3><newborn given .1>
  <neonatal_feeding>
  <neonatal_care>
  <monitoring .5>
  <neonatal_parents>
  <labs .3>

ecg: |
  <ecg> <cardiac seen .3><cardiac_diagnoses impression .15>

echo: |
  PATIENT/TEST INFORMATION:
  Indication: <cardiac_diagnoses listed .6>assess function.
  Findings:
  <echo> <cardiac film .6><cardiac_absent film_denied .3>
  Conclusions:
  <cardiac_diagnoses impression .4><signature>

# MIMIC-IV has no other notes from the ICU, so the indication carries much of the patient's story.
indication: |-
  INDICATION: <$age> year old <$person>, <reason listed .7><acute listed .4><chronic listed .35><request> <procedure done .3><family family .08>

chest_film: |
  <chest_title>
  <requisition>
  <+indication>

  <comparison>
  <protocol>

  FINDINGS: <lung film .6><cardiac film .5><general film .3><chest_film> <lung_absent film_denied .4>
  <incidental>

  IMPRESSION:
  <lung_diagnoses impression .4><film_summary>
  <staff_review>
  <signature>

head_ct: |
  <head_title>
  <requisition>
  <+indication>

  <comparison>
  <protocol>

  FINDINGS: <neuro film .8><head_ct> <neuro_absent film_denied .4>
  <incidental>

  IMPRESSION:
  <neuro_diagnoses impression .3><film_summary>
  <staff_review>
  <signature>

abdomen_ct: |
  <abdomen_title>
  <requisition>
  <+indication>

  <comparison>
  <protocol>

  FINDINGS: <gut film .8><renal film .7><lung film .2><abdomen_ct> <gut_absent film_denied .4>
  <incidental>

  IMPRESSION:
  <gut_diagnoses impression .4><film_summary>
  <staff_review>
  <signature>

radiology_addendum: |
  ADDENDUM: <reviewed> <diagnoses film .2>
  <signature>

discharge_header: |-
  Admission Date:  <$admitted>              Discharge Date:   <$discharged>

  Sex:   <$sex>

  <service>

discharge: |
  <+discharge_header>
  # Allergies:
  <=allergies>
  # Attending:
  <attending>
  # Chief Complaint:
  <reason complaint>
  # Major Surgical or Invasive Procedure:
  <procedure item .9><procedure_note>
  # History of Present Illness:
  <$age> year old <$person>, <known listed .4>in the usual state of health until recently. <reason arrival><showing arrival .8><onset>
  <arrival> <reason suspected .55><showing suspected .35><reason given .4><showing given .25><absent denied .25>
  <review_of_systems>
  # Past Medical History:
  <known item><surgical_history>
  # Social History:
  <social>
  # Family History:
  <family family><family_history>
  # Physical Exam:
  <admission_exam_title>
  <exam>
  <reason seen .6><showing seen .5><known seen .25>
  <+discharge_exam .45>
  # Pertinent Results:
  <labs>
  <labs>
  <labs>
  <labs>
  <labs>
  <acute film .6><chest_film>
  <incidental>
  <abdomen_ct .7>
  <head_ct .7>
  <labs>
  <labs>
  <echo .6>
  <ecg>
  <cultures>
  # Brief Hospital Course:
  <hospital_course>
  <acute course .95><procedure done .8><chronic course .8><absent denied .2>
  <assessment>
  <events> <teaching>
  <activity> <placement>
  <transition>
  # Medications on Admission:
  <known medication .7><medications>
  # Discharge Medications:
  <chronic medication .8><medications>
  <medications>
  # Discharge Disposition:
  <$disposition>
  # Discharge Diagnosis:
  <reason item><showing item .9><chronic item .5>
  # Discharge Condition:
  <discharge_condition>
  # Discharge Instructions:
  <instructions>
  # Followup Instructions:
  <followup>

discharge_exam: |-
  <discharge_exam_title>
  <discharge_exam> <acute nursing .4>

# It has none of the sections written on arrival.
brief_discharge: |
  <+discharge_header>
  # Hospital Course:
  <hospital_course>
  <diagnoses course .8><procedure done .8>
  # Discharge Disposition:
  <$disposition>
  # Discharge Diagnosis:
  <diagnoses item .9>

discharge_addendum: |
  <+discharge_header>
  # Addendum:
  <reviewed>
  # Brief Hospital Course:
  <acute course .3><transition>
  # Followup Instructions:
  <followup>
