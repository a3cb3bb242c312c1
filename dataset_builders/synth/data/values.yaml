# Values of the descriptive columns, drawn evenly, so a repeat makes one commoner. They carry no signal.

mimic3:
  registry: {}
  patient:
    insurance: [Medicare, Medicare, Medicare, Private, Private, Medicaid, Government, Self Pay]
    language: [ENGL, ENGL, ENGL, ENGL, "", "", SPAN, RUSS]
    religion: [CATHOLIC, CATHOLIC, NOT SPECIFIED, PROTESTANT QUAKER, JEWISH, UNOBTAINABLE, OTHER]
    marital_status: [MARRIED, MARRIED, SINGLE, WIDOWED, DIVORCED, ""]
    race: [WHITE, WHITE, WHITE, WHITE, WHITE, BLACK/AFRICAN AMERICAN, HISPANIC OR LATINO, ASIAN, UNKNOWN/NOT SPECIFIED]
  admission:
    admission_type: [EMERGENCY, EMERGENCY, EMERGENCY, EMERGENCY, EMERGENCY, ELECTIVE, URGENT]
    admission_location: [EMERGENCY ROOM ADMIT, EMERGENCY ROOM ADMIT, TRANSFER FROM HOSP/EXTRAM, PHYS REFERRAL/NORMAL DELI]
    discharge_location: [HOME, HOME HEALTH CARE, SNF, REHAB/DISTINCT PART HOSP]
  newborn: {admission_type: [NEWBORN], admission_location: [PHYS REFERRAL/NORMAL DELI], discharge_location: [HOME],
    marital_status: [""], diagnosis: [NEWBORN]}
  death: {discharge_location: [DEAD/EXPIRED]}
  stay: {dbsource: [carevue, metavision], first_careunit: [MICU, MICU, SICU, CCU, CSRU, TSICU],
    first_wardid: [7, 12, 14, 15, 23, 33, 50, 52, 57]}
  notes:  # CATEGORY, some with the trailing space that the real table has, and DESCRIPTION
    shift: [Nursing/other, Report]
    neonatal: [Nursing/other, Report]
    nursing: [Nursing, Nursing Progress Note]
    physician: ["Physician ", Physician Resident Progress Note]
    respiratory: ["Respiratory ", Respiratory Care Shift Note]
    social: ["Case Management ", Discharge Planning Note]
    radiology: [Radiology, Report]
    ecg: [ECG, Report]
    echo: [Echo, Report]
    discharge: [Discharge summary, Report]

mimic4:
  registry: {anchor_year_group: [2008 - 2010, 2011 - 2013, 2014 - 2016, 2017 - 2019]}
  patient:
    insurance: [Medicare, Medicare, Other, Other, Medicaid]
    language: [ENGLISH, ENGLISH, ENGLISH, ENGLISH, ENGLISH, "?"]
    marital_status: [MARRIED, MARRIED, SINGLE, WIDOWED, DIVORCED, ""]
    race: [WHITE, WHITE, WHITE, WHITE, WHITE, BLACK/AFRICAN AMERICAN, HISPANIC/LATINO - PUERTO RICAN, ASIAN, UNKNOWN]
  admission:
    admission_type: [EW EMER., EW EMER., EW EMER., URGENT, OBSERVATION ADMIT, ELECTIVE, DIRECT EMER.]
    admission_location: [EMERGENCY ROOM, EMERGENCY ROOM, TRANSFER FROM HOSPITAL, PHYSICIAN REFERRAL]
    discharge_location: [HOME, HOME HEALTH CARE, SKILLED NURSING FACILITY, REHAB]
  death: {discharge_location: [DIED]}
  stay:
    first_careunit: [Medical Intensive Care Unit (MICU), Surgical Intensive Care Unit (SICU), Coronary Care Unit (CCU),
      Cardiac Vascular Intensive Care Unit (CVICU), Trauma SICU (TSICU)]
  notes: {radiology: [RR, AR], discharge: [DS, AD]}  # note_type of a report and of its addendum
