# How a discharge summary is cut down to what was known at admission. sections.py applies these.
# Each entry is a regular expression, in any letter case. A heading is matched whole, without its colon.

# The sections that are kept, under these headings and in this order. A note needs one of the first three.
kept:
  CHIEF COMPLAINT:
    - (chief |presenting )?complaints?
    - cc
    - reason for (admission|hospitalization)
  PRESENT ILLNESS:
    - (brief )?(history (of )?(the )?)?present(ing)? illness
    - hpi
  MEDICAL HISTORY:
    - (other |significant )?(past )?(medical|surgical)( ?(and|&|/) ?(medical|surgical))? (history|hx)
    - past history
    - p[ms]hx?( ?/ ?pshx?)?
  MEDICATIONS ON ADMISSION:
    - (medications?|meds)( (on|at|upon|before|prior to) (the time of )?admission| at home)?
    - (pre-?)?admission (medications?|meds)
    - (home|outpatient) (medications?|meds)
  ALLERGIES:
    - (drug |medication )?allerg(y|ies)( ?(and|/) ?adverse (drug )?reactions)?
  PHYSICAL EXAM:
    - physical( exam(ination)?)?
    - (initial|admission|admit|admitting) (physical( exam(ination)?)?|exam(ination)?|pe)
    - (physical )?(exam(ination)?|pe) \(?((on|at|upon) )?(the time of )?(admission|presentation|arrival)\)?
  FAMILY HISTORY:
    - family (medical )?(history|hx)
    - fhx?
  SOCIAL HISTORY:
    - social (history|hx)
    - shx?

# After one of these the summary is about the stay or its end.
late:
  - ((brief|concise|summary|of|the|remaining|interval) )*(hospital|hospitalization|inpatient|clinical|post-?op(erative)?|[a-z]?[ic]cu|floor) course\b.*
  - course (in|during|of) (the )?(hospital|[a-z]?icu).*
  - (brief )?(summary of hospitalization|hospital summary)
  - (discharge|d/c) (physical|exam|pe\b|vital|vs\b|medic|meds|cond|disp|instr|status|plan|lab).*
  - (physical|exam|pe\b|vital|medications|meds|condition|status)\b.{0,30}\b(discharge|d/c)\b.*
  - (physical )?examination\b.{0,30}\b(discharge|d/c)\b.*
  - follow[ -]?up( (instructions?|plans?|appointments?))?
  - addendum\b.*

# Late in a summary, or in an addendum, these sections are the discharge's own unless the heading says otherwise.
repeated_at_discharge: [PHYSICAL EXAM, MEDICATIONS ON ADMISSION]
says_admission: admi(ssion|t)|presentation|arrival|initial|home|outpatient

# These end a section even without a colon, on a line of their own.
ending:
  - ((pertinent|significant|relevant|notable|key|lab|laboratory|test) )*results?
  - ((final|principal|primary|secondary|discharge|admission|admitting|post-?operative) )+diagnos[ie]s\b.*
  - diagnos[ie]s( (on|at|upon) discharge)?
  - major surgical or invasive procedures?
  - (assessment|impression)( ?(and|&|/) ?plan)?

# These end a section when they start a label with a colon, though other text follows on the line.
ending_labels:
  - ((pertinent|significant|relevant|notable|admission|initial|other|brief|operative) )*(labs?|laborator(y|ies)|results?|data|studies|imaging|radiology|micro(biology)?|pathology|findings|procedures?)\b.*
  - (ekg|ecg|cxr|chest x-?ray|ct|cta|mri|echo(cardiogram)?|tte|tee)\b.*
  - (.* )?course\b.*
  - (discharge|disposition|dispo|plan|a/p|recommendations?|transitional issues|outcome|summary|diagnos[ie]s)\b.*
  - (attending|service|facility|dictated by|completed by|code status|ros|review of systems)

# Labels that belong inside a section, and so do not end it.
inner:
  - ((on|at|upon) )?(admission|admit|arrival|presentation)( to .*)?
  - ((admission|initial|ed|triage) )?(vitals?( signs)?|vs|v/s)( .*)?
  - (exam(ination)?|pe|t|temp(erature)?|hr|p|pulses?|b/?p.*|rr|(o2 )?sats?|spo2|height|weight|ht|wt|general( appearance)?)
  - (gen|constitutional|heent|head|eyes?|pupils|eoms?|ent|ears|nose|mouth|throat|neck|jvp|lymph.*|nodes|breasts?|back|spine)
  - (cv|cvs|cor|card.*|heart( .*)?|chest( .*)?|lungs?|pulm.*|resp.*|abd.*|gi|gu|pelvi[cs]|rectal|groin|ext.*|edema|varicosities)
  - (msk|musculo.*|skin|derm|wounds?|incisions?|lines|access|neuro.*|psych.*|mental status|orientation|language|recall)
  - (cranial nerves|cn.*|[ivx]+([ ,/-]+[ivx]+)*|motor|strength|sensory|sensation|reflexes|dtrs?|coordination|gait|toes)
  - (right|left|femoral|dp|pt|radial|carotid)( .*)?
  - ((maternal|paternal) )?(grand)?(mother|father|parents?|sisters?|brothers?|siblings?|sons?|daughters?|children|aunt|uncle)
  - (tobacco|smoking|cigarettes|alcohol|etoh|(illicit |recreational )?drugs?|illicits|occupation|lives( .*)?|race)( (use|history))?
  - (cardiac|oncologic(al)?|psychiatric|ob(stetric)?|gyn(ecologic)?) (history|risk factors)

# A label with one of these is part of a sentence ("In the ED, vitals were:"), not a heading.
prose: \b(was|were|is|are|has|had|he|she|they|who|showed|revealed|notable for|significant for|includ\w+|follows|following|given|received|in the e[dr])\b|,

# In these sections `Name: detail` on one line is an entry ("Penicillin: rash") unless a blank line comes before it.
lists: [MEDICAL HISTORY, MEDICATIONS ON ADMISSION, ALLERGIES, FAMILY HISTORY, SOCIAL HISTORY]

# Headings that are found in the middle of a line too.
run_in:
  - (?<!outside )(brief )?hospital course
  - pertinent results
  - (discharge|final) (diagnos[ie]s|medications|condition|disposition|instructions|(physical )?exam(ination)?)

# Inside the physical exam, the sentence with one of these starts the exam at discharge.
discharge_exam:
  - \b(discharge|d/c|dc)( day)?[ -]+(physical|exam|pe\b|vital|vs\b|weight|wt\b|neuro|mental|status|cond)
  - \b(on|at|upon|before|prior to|(day|time|morning) of)( the)?( hospital)? (discharge|dischage|d/c|dc)\b
  - ^\W*(pre-?)?(discharge|d/c)\b
  - \b(exam|examination|pe|vitals|vs)\W+(discharge|d/c)\b
  - \. +discharge *[:-]
  - \b(death|expiration|final|last|exit) (physical )?exam
  - \b(expired|pronounced dead|time of death|deceased)\b
