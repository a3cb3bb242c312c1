# How a discharge summary is cut down to what was known at admission. sections.py applies these.
# Each entry is a regular expression, in any letter case. A heading is matched whole, without its colon.

# The sections that are kept, under these headings and in this order. A note needs one of the first three.
kept:
  CHIEF COMPLAINT:
    - (chief |presenting )?complaints?
    - chief ___
    - cc
    - reason for (admission|hospitalization)
  PRESENT ILLNESS:
    - (chief complaint ?(and|&|/) ?)?(brief )?(history )?(of )?(the )?present(ing)? illness( \(.*\))?
    - history of (the )?(present(ing)? (complaint|___)|___ illness)
    - (cc ?/ ?)?hpi
    - history
  MEDICAL HISTORY:
    - (other |significant )?(past )?(medical|surgical)( ?(and|&|/) ?(medical|surgical))? (history|hx)
    - past (___ )?history
    - past medical ___
    - p[ms]hx?( ?/ ?pshx?)?
  MEDICATIONS ON ADMISSION:
    - (medications?|meds)( (on|at|upon|before|prior to) ((the )?time of )?admission( included?)?| at home)?
    - (pre-?)?admission (medications?|meds)
    - (home|outpatient) (medications?|meds)
  ALLERGIES:
    - (drug |medication )?allerg(y|ies)( ?(and|/) ?adverse (drug )?reactions)?
  PHYSICAL EXAM:
    - physical( exam(ination)?)?
    - (initial|admission|admit|admitting) (physical( exam(ination)?)?|exam(ination)?|pe)
    - (physical )?(exam(ination)?|pe) \(?((on|at|upon) )?((the )?time of )?(admission|presentation|arrival)( to .*)?\)?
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
  - (?-i:F)ollow[ -]?up|follow[ -]?up (instructions?|plans?|appointments?)
  - (discharge summary )?addendum\b.*

# So it is after this one, unless it stands above the present illness, as in some dictated summaries.
verdict: (final|discharge) diagnos[ie]s\b.*

# Late in a summary, or in an addendum, these sections are the discharge's own unless the heading says otherwise.
repeated_at_discharge: [PHYSICAL EXAM, MEDICATIONS ON ADMISSION]
says_admission: admi(ssion|t)|presentation|arrival|initial

# These have other uses further down ("cc: Dr. Lee", a scan's "HISTORY:"), so they count only near the top.
ambiguous: cc|complaints?|reason for .*|history|physical

# MIMIC's form has these headings. Each opens its section once, though the history mentioned "PMH:" or "Meds:" before.
form: past (medical|surgical) history|medications on admission

# These end a section even without a colon, on a line of their own.
ending:
  - ((pertinent|significant|relevant|notable|key|lab|laboratory|test) )*results?
  - ((final|principal|primary|secondary|discharge|admission|admitting|post-?operative) )+diagnos[ie]s\b.*
  - diagnos[ie]s( (on|at|upon) discharge)?
  - .*(surgical or|or invasive) .*(procedures?|___)
  - labs|lab(oratory)? (data|studies|values|findings)|imaging|disposition
  - (assessment|impression)( ?(and|&|/) ?plan)?

# These end a section when they start a label with a colon, though other text follows on the line.
# In the history, a bullet that starts with one ("- Labs: lactate 4") is part of its story.
tests:
  - ((pertinent|significant|relevant|notable|admission|initial|other|brief|operative) )*(labs?|laborator(y|ies)|results?|data|studies|imaging|radiology|micro(biology)?|pathology|findings|procedures?)\b.*
  - (ekg|ecg|cxr|chest x-?ray|ct|cta|mri|echo(cardiogram)?|tte|tee|consult(ation)?s?)\b.*

# So do these, wherever they are.
ending_labels:
  - (.* )?course\b.*
  - (discharged?|disposition|dispo|plan|a/p|recommendations?|outcome|summary|diagnos[ie]s|follow[ -]?up)\b.*
  - (active|acute|transitional) issues|condition|complications|operations?|(final|principal) dx
  - ((cause|date|time) of )?death|autopsy|transfer (medications|meds)|(medications|meds) (on|at) transfer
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
  - ((bowel|breath|heart) sounds|blood pressure|(o2|oxygen) saturation|deep tendon reflexes|pronator drift)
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

# With these capitals, a line is a heading even though prose follows with no colon.
headline: (?-i:\W*((Brief )?Hospital Course|(BRIEF )?HOSPITAL COURSE|Pertinent Results|PERTINENT RESULTS))\b

# Inside the physical exam, the sentence with one of these starts the exam at discharge.
# `d[chis]{3,5}[ar]{1,3}ge` is "discharge" as it gets typed. MIMIC-IV often masks the word itself, as `___`.
discharge_exam:
  - \b(d[chis]{3,5}[ar]{1,3}ge|d/c|dc)( day)?[ -]+(physical|exam|pe\b|vital|vs\b|weight|wt\b|neuro|mental|status|cond)
  - \b(on|at|upon|before|prior to|(day|time|morning) of)( the| his| her)?( hospital)? (d[chis]{3,5}[ar]{1,3}ge|d/c|dc)\b
  - ^[\W\d_]*(pre-?)?(d[chis]{3,5}[ar]{1,3}ge|d/c)\b
  - '^\W*(post-?op(erative(ly)?)?|pod ?#?\d+) *:'
  - \b(exam|examination|pe|vitals|vs)\W+(discharge|d/c)\b
  - \. +discharge *[:-]
  - \b(death|expiration|final|last|exit) (physical )?exam
  - \b(discharged|expired|(on|at) expiration|pronounced dead|time of death|deceased)\b

# Once the exam has findings, so does one of these masked headings.
masked_exam: ^\W*((on|at|upon) )?___( (physical( exam(ination)?)?|exam(ination)?|pe|vitals))?\s*:|^\W*___ (physical )?exam\W*$
