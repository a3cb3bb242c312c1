# Routine text, which names no condition. A paragraph is its lines in order; one that starts with ? is sometimes
# left out. wording.yaml explains the patterns.

shift_title: ["{NPN|Nursing progress note|MICU NPN|CCU nursing note|SICU update} {7a-7p|7p-7a|0700-1900|1900-0700|days|nights}"]
neuro:
  - "{A&Ox3|Alert and oriented|Arouses to voice|Dozing intermittently|Awake, pleasant|Sleepy but appropriate}, {MAE|follows commands|PERRL {2-4}mm|speech clear}."
  - "?{C/o|Reports} {back|incisional|neck|generalized|shoulder} {discomfort|soreness|aching} {2-8}/10, {routine_drug} with {good|fair|some} effect."
  - "?{Slept in naps|Gag and cough intact|Grips equal|Using call light|Turns with assist|OOB to chair x{1-3}h}."
cardiac:
  - "HR {58-112} {SR|NSR|ST|sinus}{|, rare PVCs|, occ PACs|, no ectopy}, {BP|NBP|ABP} {bp}."
  - "?{Pulses palpable|Feet warm|DP/PT by doppler|Cap refill brisk}, {no|trace|1+} {pedal|dependent} edema."
  - "?{K {3.4-4.8}|Mg {1.6-2.4}|iCa {1.0-1.2}} {repleted|per scale|recheck due at {clock}}."
lung:
  - "{LS|Lungs|BS} {clear|coarse|diminished|clear upper, dim lower}, RR {12-28}, {sats|SpO2} {92-100}% on {RA|{2-6}L NC|{35-60}% face tent}."
  - "?{Strong|Weak|Congested} cough, {degree} {white|tan|thin|clear} secretions."
  - "?{IS to {5-15}00|CDB encouraged|CPT done|ABG {7.32-7.47}/{34-48}/{72-160}|HOB at 30 degrees}."
gut:
  - "Abd {soft|round|soft, nontender|slightly firm}, {+BS|hypoactive BS|BS present}."
  - "?{NPO x meds|Taking sips|Tolerating clears|Ate {2-9}0% of {lunch|dinner|breakfast}|Diet advanced}."
  - "?{No stool|Small formed BM|Passing flatus|Bowel regimen given} {when}."
renal:
  - "{Foley draining|Voiding} {clear yellow|amber|straw colored|light} urine, {30-150} {cc|ml}/hr."
  - "?{Net|LOS balance} {positive|negative} {1-19}00 {cc|ml}."
  - "?{NS|LR|D5 1/2NS} at {KVO|50|75|100}."
infection:
  - "{Tmax|Temp|T} {97.1-100.2}{| po| ax}, WBC {4.5-14.9}."
  - "?Hct {27.0-41.0}, plt {150-420}, INR {1.0-1.4}."
  - "?{Swabs sent|Pneumoboots on|SC heparin given|AM labs pending|{lab} added on}."
skin:
  - "{Skin intact|Warm and dry|Small bruise on {limb}|Abrasion to {limb}, OTA|Skin tear {limb}, Adaptic applied}."
  - "?{#18|#20|#22} PIV {limb} {patent|WNL|flushes well|redressed}."
  - "?{Turned q2h|Barrier cream applied|Bathed, linens changed|Heels elevated|Mouth care done}."
visits:
  - "{Pt's |}{relative} {called|visited|at bedside|in to visit}, {updated by {doctor}|questions answered|support given}."
  - "?{Chaplain|Interpreter|Social worker|Case manager} {paged|following|stopped by}."
  - "?{Talks about|Misses|Hopes to get back to} {hobby}."
nursing_plan:
  - "{Continue to monitor|Follow|Watch} {hemodynamics|resp status|neuro checks|I&O|comfort}, {recheck|send|follow} {lab}."
  - "?{Increase activity|Advance diet|Wean O2|Pulmonary toilet|Promote sleep} as {tolerated|able}."
  - "?{Awaiting {service} consult|Keep family informed|See flowsheet for details|Bed alarm on for safety}."
actions:
  - "{Repositioned|Reoriented|Encouraged|Assisted} {frequently|q2h|with care}, {routine_drug} {given|offered|held} {when}."
  - "?Seen by {service}, {recs in chart|orders written|no changes}."
  - "?Sent {lab} and {lab}."
response: ["{Resting comfortably|Tolerated well|No change so far|Some improvement|Vitals within goal}.", "?{Results pending|Verbalizes understanding|Needs reinforcement}."]
events:
  - "{No acute events|Quiet night|Restless overnight|Called to bedside once}."
  - "?{service} {saw the patient|left recommendations|signed off}, {suggested checking|asked for} {lab}."
  - "?{Received|Given} {250|500|1000} cc {bolus|of saline} with {good|transient} response."
  - "?Spoke with {relative} {by phone|at the bedside} about {goals|the plan|home medications}."
flowsheet:
  - "Vital signs, hemodynamic monitoring and fluid balance, 24 hours\n"
  - "Tmax: {36.5-38.0} C   Tcurrent: {36.0-37.4} C\nHR: {60-110} ({52-70} - {90-124}) bpm\n"
  - "BP: {bp}({60-95}) [{bp} - {bp}] mmHg\nRR: {12-26} ({9-14} - {22-32}) insp/min\nSpO2: {92-100}%\n"
  - "?Wgt (current): {52.0-110.0} kg   Height: {60-74} Inch\n"
  - "Total In: {400-4200} mL   PO: {0-900} mL   IVF: {100-3000} mL\nTotal out: {300-3200} mL   Urine: {250-2800} mL\n"
  - "O2 Delivery Device: {None|Nasal cannula|Face tent|Aerosol-cool}\nABG: {7.32-7.47}/{34-48}/{72-160}/{20-30}/{0-4}"
exam:
  - "{VS|Vitals}: T {96.8-100.4} HR {58-116} BP {bp} RR {12-26} {92-100}% {RA|2L|4L}\n"
  - "{GEN|General}: {NAD|tired appearing|lying in bed|pleasant|uncomfortable}, {conversant|appears stated age|cooperative}\n"
  - "HEENT: {NCAT|PERRL|EOMI}, {sclera anicteric|MMM|oropharynx clear|fair dentition}\n"
  - "?Neck: supple, {no LAD|no thyromegaly|no bruits|trachea midline}\n"
  - "CV: {normal S1 S2|distant sounds|PMI nondisplaced}, {no rubs|no m/r/g|soft flow murmur}\n"
  - "{Lungs|Pulm}: {CTAB|clear anteriorly|scattered rhonchi|fair air movement}, {no wheezes|symmetric expansion}\n"
  - "Abd: soft, {NT/ND|nontender|mildly tender}, {+BS|no rebound or guarding|no organomegaly}\n"
  - "?Skin: {no rashes|scattered ecchymoses|seborrheic keratoses|well healed scar on {limb}}\n"
  - "?Neuro: {CN II-XII intact|moves all extremities|sensation grossly intact|toes downgoing}, gait deferred\n"
  - "Ext: {WWP|warm|cool}, {2+ pulses|no clubbing or cyanosis|trace edema}"
admission_exam_title: ["{ADMISSION EXAM:|On admission:|Admission physical exam:|ON ARRIVAL}"]
discharge_exam_title: ["{DISCHARGE EXAM:|DISCHARGE PHYSICAL EXAM:|On discharge:|Exam at discharge:|Discharge Physical Exam|Discharge exam -}"]
discharge_exam: ["T {97.0-99.0} HR {60-90} BP {bp}. {Much improved|Better|Little changed} since admission, examined on the final hospital day."]
labs:
  - "{date} {10-12}:{10-59}{AM|PM} BLOOD WBC-{4.0-15.0} RBC-{2.80-5.10} Hgb-{8.5-14.5} Hct-{27.0-43.0} MCV-{80-99} Plt Ct-{150-420}\n"
  - "{date} BLOOD Glucose-{78-190} UreaN-{8-38} Creat-{0.6-1.4} Na-{135-144} K-{3.5-4.9} Cl-{97-109} HCO3-{21-30}\n"
  - "?{date} BLOOD ALT-{10-60} AST-{12-70} AlkPhos-{45-140} TotBili-{0.2-1.3}\n"
  - "?{date} BLOOD PT-{11.5-15.5} PTT-{24.0-38.0} INR(PT)-{1.0-1.4}\n"
  - "{date} BLOOD Calcium-{7.8-10.0} Phos-{2.3-4.6} Mg-{1.6-2.5}"
cultures: ["{date} {MRSA screen|Rectal swab|Legionella antigen|Viral panel} (final {date}) {negative|not detected}."]
medications: ["{routine_drug} {dose} {schedule}\n", "?{routine_drug} {dose} PO {schedule} PRN\n", "?{routine_drug} {dose} {schedule}\n", "{routine_drug} {dose} {schedule}"]
allergies: ["{No Known Allergies / Adverse Drug Reactions|NKDA|Patient recorded as having No Known Allergies to Drugs|{allergen}|{allergen} / {allergen}}"]
icu_care:
  - "ICU Care\nNutrition: {NPO|regular|clears|heart healthy}\nGlycemic Control: {sliding scale|not needed}\n"
  - "Lines: {18|20} Gauge - {date}\nProphylaxis: {boots|SQ heparin}, {H2 blocker|PPI}\n"
  - "Communication: {relative} {phone}\nDisposition: {ICU|ICU for now|per attending}"
attestation:
  - "I saw and examined the patient, and was present with the {resident|fellow|ICU team} for the key parts of the care described."
  - "?I agree with the findings and plan above, and have {reviewed the imaging|gone over the data|spoken with {service}}."
  - "Total time spent {30-75} minutes. {doctor}"
respiratory_care:
  - "{Assessed|Seen} {when}, {breathing comfortably|mildly labored with activity|pattern regular}."
  - "?{Suctioned for|Expectorating} {degree} {thick|thin} {white|yellow|tan} secretions."
  - "?{Albuterol|Saline} {neb|MDI} given, {aeration improved|no adverse reaction}. Will {follow|wean as tolerated}."
placement: ["{Screening|Referral sent} for {rehab|home services|skilled nursing} at {place}.", "?Insurance {authorization pending|verified}.", "?{Physical|Occupational} therapy to evaluate {stairs|transfers|equipment needs}."]
neonatal_title: ["{NICU nursing note|Neonatology attending|NPN days|NPN nights}, DOL {1-60}"]
neonatal:
  - "Infant in {RA|low flow cannula|open crib|servo isolette|air isolette}, RR {30-70}, sats {93-100}%, {no spells|{1-4} self-resolved bradys} {when}."
  - "{Pink and well perfused|No murmur heard|Soft murmur}, HR {120-170}, BP {55-80}/{28-48}."
  - "?{Alert and active with cares|Sleeps well between cares|Wakes for feeds}, {AFOF|sucks on pacifier|brings hands to face|swaddled with boundaries}."
  - "?{Temps stable|Weaning heat as tolerated|Cord drying|Hearing screen pending|State screen sent}."
neonatal_feeding:
  - "Wt {1100-3900} g, {up|down} {5-60} g. TF {80-160} cc/kg/day of {BM|PE|Enfamil|Similac} {20|22|24|26}, {gavaged over {30-60} min|bottling well|po/pg}."
  - "Abd {soft|benign|round}, girth {20-30} cm, {no spits|small spit|minimal aspirates}, voiding and stooling."
  - "?{Desitin to bottom|On iron and vitamin E|Dstick {60-110}|Lytes due in am}."
neonatal_parents: ["{Mom|Dad|Parents} {in for cares|called|held infant}, {asking appropriate questions|independent with diapering|updated at bedside}.", "?Continue to {support and teach|promote growth and development|monitor tolerance}."]
ecg:
  - "{Normal axis|Leftward axis|Baseline artifact|Low limb lead voltage}, rate {55-120}. {Nonspecific ST-T wave changes|Early R wave progression|Borderline PR interval|Normal intervals}."
  - "Compared to the previous tracing of {date} {there is no significant change|the rate is {faster|slower}}."
echo:
  - "The {left|right} atrium is {normal in size|elongated}. Wall thickness and cavity size are {normal|at the upper limit of normal}."
  - "?The estimated {right atrial|filling} pressure is {5-15} mmHg."
  - "?Right ventricular {chamber size and free wall motion are|contractility is} normal."
  - "The {tricuspid|pulmonic} leaflets are {thin and mobile|not well seen|mildly thickened}. The aortic root measures {2.6-3.8} cm."
  - "?The pericardium is {unremarkable|notable for an anterior fat pad}. Image quality was {adequate|suboptimal}."
chest_title: ["EXAMINATION: {CHEST (PORTABLE AP)|CHEST (PA AND LAT)|CT CHEST W/O CONTRAST}  {date}  Clip # [**Clip Number (Radiology) {1000-99999}**]"]
head_title: ["EXAMINATION: {CT HEAD W/O CONTRAST|MR HEAD W & W/O CONTRAST|CTA HEAD AND NECK}  {date}"]
abdomen_title: ["EXAMINATION: {CT ABD & PELVIS WITH CONTRAST|CT ABD & PELVIS W/O CONTRAST|MR ABDOMEN}  {date}"]
request: ["{please evaluate|assess|eval} for {interval change|an acute process|progression|a cause of symptoms}."]
comparison: ["TECHNIQUE: {Standard|Routine|Departmental} protocol, {reviewed on a workstation|with the patient supine|limited by motion}.\n", "COMPARISON: {None available|Study of {date}|Multiple priors, most recently {date}}."]
chest_film:
  - "The {mediastinal and hilar contours|hilar structures|cardiomediastinal borders} are {stable|unremarkable|within normal limits}."
  - "?Lung volumes are {low|preserved|slightly improved}, {accentuating the bronchovascular markings|allowing for rotation|given the lordotic projection}."
  - "?The aorta is {tortuous|unfolded|mildly ectatic}."
  - "?A {2-6} mm {calcified granuloma|nodular density|bone island} projects over the {left|right} {apex|midlung|base}."
  - "?{Monitoring leads|Oxygen tubing|Skin folds} overlie the {thorax|upper abdomen|neck}."
  - "{Degenerative changes are seen in the {thoracic spine|shoulders}|The osseous structures are otherwise unremarkable|There is mild scoliosis}."
head_ct:
  - "The ventricles and sulci are {normal in size and configuration|prominent, in keeping with age|symmetric}."
  - "?{Periventricular|Subcortical} white matter hypodensities are {nonspecific|likely microvascular}."
  - "?The {cavernous carotid|vertebral} arteries are {patent|mildly calcified|normal in caliber}."
  - "The {paranasal sinuses|mastoid air cells|middle ear cavities} are {clear|well aerated|partly opacified}."
  - "?The {orbits|calvarium and skull base|extracranial soft tissues} appear {intact|unremarkable}."
abdomen_ct:
  - "The {spleen|adrenal glands|gallbladder and spleen} {appear|look} {normal|homogeneous|unremarkable}."
  - "?A {4-19} mm {simple cyst|hypodensity|angiomyolipoma} in the {left|right} kidney is {too small to characterize|unchanged}."
  - "?There are {scattered sigmoid diverticula|a few phleboliths|small mesenteric nodes}, and the appendix is {normal|not seen}."
  - "The {portal vein|celiac axis|abdominal aorta} is {patent|normal in caliber}."
  - "?The bladder is {decompressed|distended|unremarkable}. A small {umbilical|inguinal} hernia contains fat."
  - "?{Lumbar spondylosis|Facet arthropathy|A vertebral hemangioma} is {noted|again seen}."
film_summary: ["{Otherwise no significant interval change|No other acute abnormality|Remaining findings as above}.", "?{Follow-up|Clinical correlation|Attention on later imaging} is {recommended|suggested}."]
signature: ["?Discussed with {doctor} by telephone at {clock} on {date}.", "{Approved|Electronically signed|Reviewed} by {doctor}, {date}."]
reviewed: ["{On further review|After discussion with {doctor}|As of {date}}, the following is added to the earlier report."]
service: ["Service: {MEDICINE|MEDICINE|SURGERY|CARDIOTHORACIC|NEUROLOGY|NEUROSURGERY}"]
attending: ["{doctor}"]
procedure_note: ["{|None other|See below for details}"]
onset:
  - "Symptoms began {2-9} {hours|days} before arrival, {at rest|while walking|after dinner|on waking|during an afternoon of {hobby}}, and {steadily worsened|came and went|did not ease}."
  - "?The patient's {relative} {called EMS|drove the patient in|noticed the change|gave much of the history}."
  - "?{Tried|Took} {routine_drug} at home {without relief|with little benefit}."
  - "?Was seen {last week|two days ago} by {doctor}, who {checked {lab}|advised rest|made no changes}."
  - "?{Has never had a similar episode|There was a milder episode last {winter|spring|summer|fall}|No recent travel or sick contacts}."
arrival:
  - "{In the ED|At {place}|On arrival}, initial vitals were T {96.5-101.0}, HR {60-125}, BP {bp}, RR {14-28}, {90-100}% {RA|on 4L}."
  - "?Labs showed WBC {4.5-16.0}, Hct {27.0-44.0} and lactate {0.8-2.9}."
  - "?Received {1-3}L {NS|of fluid} and {routine_drug}, and {service} was {consulted|made aware}."
  - "{Admitted|Sent|Transferred} for {closer monitoring|further management|further workup}."
review_of_systems:
  - "On review of systems, denies {chills|weight change|sore throat|rhinorrhea}, {rash|arthralgias|myalgias|tinnitus} or {visual changes|hemoptysis|constipation|easy bruising}."
  - "?Endorses {fatigue|poor sleep|decreased appetite|occasional stiffness} for {2-8} weeks."
  - "?All other systems were reviewed and are negative."
surgical_history: ["s/p {appendectomy|tonsillectomy|cholecystectomy|cataract extraction|hernia repair|knee arthroscopy|carpal tunnel release|bunionectomy} {date}", "?\n{Seasonal rhinitis|Eczema|Glaucoma|Lumbar strain|Rosacea|Psoriasis|Vertigo|Hemorrhoids}"]
social:
  - "Lives {alone|with {relative}|in senior housing|in a two-story house} {in|near} {place}."
  - "{Retired|Works as a|Former|Part-time} {job}."
  - "?Enjoys {hobby} and {hobby}."
  - "?{Denies illicit drugs|No recreational drugs|Has a {dog|cat|parakeet} at home|Walks with a cane}."
  - "?Health care proxy is the patient's {relative}, {phone}."
family_history: ["{Otherwise non-contributory|Rest of the family is well|Little else is known|Has {1-4} healthy children}."]
hospital_course:
  - "The patient was admitted to the {medical|surgical|intensive care} service on {date} and {monitored closely|evaluated|stabilized}."
  - "?{Fluids and electrolytes|Analgesia|Home medications} {were|was} {adjusted|reviewed} daily with the help of {service}."
  - "?Prophylaxis consisted of {subcutaneous heparin|pneumatic boots} and a bowel regimen."
  - "?A meeting was held with the patient's {relative} on hospital day {2-9} to go over {the prognosis|the options|progress}."
  - "The problems addressed during this hospitalization follow."
transition:
  - "Transitional issues - {repeat|check} {lab} and {lab} in {1-4} weeks."
  - "?An incidental {thyroid|adrenal|pulmonary} nodule needs imaging in {3-12} months."
  - "?{Physical therapy|Nutrition|Social work} saw the patient and left recommendations."
  - "?Results of {lab} were pending when this summary was written."
discharge_condition: ["Mental Status: {Clear and coherent|See hospital course}.\nActivity Status: {Independent|Requires assistance|See hospital course}."]
instructions:
  - "You were admitted to {place} and {spent time in|were cared for in} the hospital until {date}."
  - "Please take your medicines exactly as listed, and bring the list to every appointment."
  - "?Do not {drive|operate machinery|drink alcohol} while taking {pain medicine|sedating medicine}."
  - "?Avoid lifting more than {5-20} pounds for {2-8} weeks. You may shower, but do not {swim|soak in a tub}."
  - "?Weigh yourself each morning and {write the number down|keep a diary}."
  - "Call {phone} or return to the emergency room if you {feel faint|have trouble breathing|cannot keep food down}, or for anything else that worries you."
  - "?It was a pleasure taking part in your care."
followup:
  - "Please see {doctor} in {service} on {date} at {clock}, phone {phone}.\n"
  - "?The {service} clinic at {place} will call with an appointment.\n"
  - "Completed by {doctor} on {date}"
comfort:
  - "{Comfort|Pain} assessed {q2h|q4h|with each turn}, {denies discomfort at rest|grimaces with care|rates it {1-6}/10|appears relaxed}, {relieved by|better after|declined} {repositioning|a warm pack|a back rub|music|ice|{routine_drug}}."
  - "?{Wears|Needs|Family brought in} {glasses|a hearing aid|upper dentures|reading lenses}, {kept at the bedside|labeled|sent home}."
  - "?{Watching television|Reading the newspaper|Listening to the radio|Joking with staff|Quiet and withdrawn} {when}."
activity:
  - "{Dangled at the bedside|Stood and pivoted|Marched in place|Ambulated {10-200} feet|Lifted to the recliner} with {one assist|two assists|a rolling walker|the ceiling lift}, {steady on feet|tires easily|tolerated fairly well|needs cues for pacing}."
  - "?{Passive|Active} range of motion done to {upper|lower|all} extremities, {splints|multipodus boots|stockings} {on|rotated|off for an hour}."
  - "?Braden score {12-22}, {side rails up|bed low and locked|call bell within reach|nonskid socks on|hourly rounding done}."
monitoring:
  - "{Alarms|Limits|Pump settings} {checked|verified|reviewed} at {clock}, {leads changed|cuff moved to {limb}|probe rotated|tubing dated}."
  - "?{Traveled|Went|Taken} to {CT|MRI|ultrasound|radiology} with {RN and transport|the monitor}, {uneventful trip|results pending|returned at {clock}}."
  - "?{lab} {drawn|sent|hemolyzed and redrawn|resulted} {when}, {within range|slightly off|shown to the intern|to be repeated}."
  - "?{Belongings|Valuables} {inventoried|locked in the safe|with {relative}}, {ID band on|allergy band checked|consent signed}."
teaching:
  - "{Reviewed|Explained|Went over} {the daily goals|unit routines|new medications|fall prevention|hand hygiene|visiting hours} with {the patient|{relative}}, who {voiced understanding|asked good questions|was too tired to take part|wants it in writing}."
  - "?{Worried about|Asking about|Eager to discuss} {work|bills|a pet at home|parking|going home|an upcoming wedding|a grandchild's graduation}, {reassured|emotional support offered|referred to social work}."
assessment:
  - "Overall the picture is {improving|unchanged|mixed|guarded}, and the {differential|working assessment|overall strategy} was {reviewed|debated|revised} on multidisciplinary rounds with {service} and {service}."
  - "?Volume status is {hard to judge|close to even|probably slightly up}, so will aim for {even|negative 500 cc|positive 500 cc} today and {reassess this evening|follow daily weights|check orthostatics}."
  - "?The medication list was reconciled with {the outpatient pharmacy|{relative}|the primary care office}, and doses were {renally adjusted|checked for interactions|converted to oral forms}."
  - "?Will {request|chase|review} {outside imaging|old operative reports|prior pathology|clinic letters|the ambulance run sheet} from {place}."
  - "?{Would avoid|Will minimize|Prefer to hold} {nephrotoxins|sedatives|anticholinergics|overnight blood draws|unnecessary tethers} {for now|where possible|until tomorrow}."
  - "Electrolytes will be repleted as needed, with {lab} and {lab} {twice daily|every morning|once more before transfer}."
systems_review: ["Review of systems is unchanged from admission except as noted.", "?{Constitutional|Ear, nose and throat|Musculoskeletal|Integumentary|Endocrine|Genitourinary} review was {limited by fatigue|obtained from {relative}|unrevealing}."]
requisition:
  - "{date} {1-12}:{10-59} {AM|PM}   Ordered by {doctor}, pager {phone}\n"
  - "Location {place}   Priority {routine|STAT|urgent|timed}   Transport {bed|stretcher|wheelchair|portable}\n"
  - "----------------------------------------------------------------------\n                          FINAL REPORT"
protocol:
  - "{Images|Views|Sequences} were {acquired|obtained} {at the bedside|in the department|after the patient was identified}, and {reformatted|windowed|magnified} for {interpretation|comparison}."
  - "?{Positioning|Inspiration|Patient cooperation} was {adequate|suboptimal|limited}, which {slightly lowers|does not affect} sensitivity for {subtle|small} {lesions|abnormalities}."
  - "?Total dose was {2-1400} {mGy-cm|units}, with {automatic exposure control|iterative reconstruction|shielding} in use."
incidental:
  - "{Incidentally|Additionally|Also}, there is {a tiny|a small|a stable|a well circumscribed} {lipoma|enchondroma|sclerotic focus|sebaceous cyst|calcified node|osteophyte|surgical clip|accessory ossicle} {at the edge of the field|in the overlying soft tissues|adjacent to the {left|right} {clavicle|scapula|pedicle|iliac wing}}, {of doubtful significance|likely benign|present on older studies}."
  - "?The {visualized|imaged|included} {thyroid|vertebral bodies|paraspinal muscles|subcutaneous tissues|disc spaces} {appear|look} {grossly normal|age appropriate|symmetric}."
  - "?No {radiopaque foreign body|aggressive osseous lesion|pathologically enlarged lymph node|abnormal enhancement|soft tissue gas} is {identified|appreciated|detected}."
staff_review: ["The study and the report were reviewed by the staff radiologist.", "?A preliminary reading was {entered|posted|phoned in} by the {resident|fellow} at {clock}, and the final one {agrees with it|adds nothing urgent}."]
neonatal_care:
  - "{Clustered cares|Hands-on care|Assessments} done {q3h|q4h}, {tolerates handling|settles with containment|mildly irritable but consolable|roots and gags appropriately}."
  - "?{Kangarooed|Breastfed|Nuzzled} for {10-90} minutes, {latch improving|tired quickly|temperature held steady}."
  - "?{Sutures approximated|Tone appropriate for gestation|Moro symmetric|Red reflex present|Hips stable}, head circumference {26.0-36.0} cm, length {38.0-52.0} cm."
  - "?{Eye exam|Head ultrasound|Car seat test|Immunization|Circumcision|Lactation visit} {planned for {date}|done today|discussed|needs consent}."
  - "{Monitor|Oximeter} on with limits set, {bag and mask at bedside|safety checks done|bands verified}."
