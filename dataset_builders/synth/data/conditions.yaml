# What synthetic patients can have. Every value is read as a string, so codes keep their leading zeros.
#
#   codes     ICD-9, then ICD-10
#   miscoded  a neighbouring pair that coders sometimes write instead
#   retired   an ICD-9 code of an earlier edition, which has no title in today's tables
#   rate      the chance of having it with no cause listed
#   given     the chance that each cause brings it on; a cause comes earlier in this file
#   traits    aging (commoner in the old), familial (named in family histories), male, female
#   names     what clinicians call it
#   symptoms  what the patient arrives with; only a condition with symptoms is a reason for admission
#   findings, drugs, imaging   signs of it that do not name it

chronic:
  obesity: {codes: [27800, E669], miscoded: [27801, E6601], system: general, rate: .09, traits: [familial],
    names: [obesity, obese habitus, elevated BMI], findings: [bariatric bed, large pannus],
    imaging: [penetration limited by body habitus]}
  smoking: {codes: [3051, F17210], system: lung, rate: .13, names: [tobacco abuse, nicotine dependence, active smoking],
    findings: [cigarette cravings, cessation counseling], drugs: [nicotine patch, varenicline]}
  alcohol_dependence: {codes: [30390, F1020], system: neuro, rate: .06, given: {smoking: .12}, traits: [familial],
    names: [alcohol dependence, alcoholism, ETOH abuse, alcohol use disorder],
    findings: [a pint of vodka daily, prior detox stays], drugs: [thiamine, naltrexone, acamprosate]}
  hypertension: {codes: [4019, I10], system: cardiac, rate: .36, given: {obesity: .3}, traits: [aging, familial],
    names: [hypertension, HTN, high blood pressure], findings: [SBP up to the 180s, LVH by voltage],
    drugs: [lisinopril, amlodipine, hydrochlorothiazide, losartan]}
  hyperlipidemia: {codes: [2724, E785], miscoded: [2720, E7800], system: cardiac, rate: .15,
    given: {hypertension: .22, obesity: .15}, traits: [aging, familial],
    names: [hyperlipidemia, HLD, dyslipidemia, high cholesterol], drugs: [simvastatin, rosuvastatin, ezetimibe]}
  diabetes: {codes: [25000, E119], miscoded: [25002, E1165], system: general, rate: .11,
    given: {obesity: .35, hypertension: .14}, traits: [aging, familial],
    names: [diabetes mellitus, type 2 diabetes, DM2, T2DM, NIDDM], findings: [fingersticks in the 200s, elevated A1c],
    drugs: [metformin, glipizide, glargine, glyburide]}
  neuropathy: {codes: [3572, E1142], system: neuro, rate: 0, given: {diabetes: .2},
    names: [diabetic neuropathy, polyneuropathy], findings: [stocking-glove numbness, burning feet],
    drugs: [gabapentin, pregabalin]}
  coronary_disease: {codes: [41401, I2510], system: cardiac, rate: .08,
    given: {hyperlipidemia: .33, diabetes: .18, smoking: .1}, traits: [aging, familial],
    names: [coronary artery disease, CAD, three vessel disease, coronary atherosclerosis],
    findings: [exertional angina, a positive stress test], drugs: [isosorbide mononitrate, sublingual nitroglycerin],
    imaging: [dense coronary calcifications]}
  old_infarct: {codes: [412, I252], system: cardiac, rate: .005, given: {coronary_disease: .22},
    names: [remote heart attack, old MI, prior IMI], findings: [inferior Q waves]}
  aortic_stenosis: {codes: [4241, I350], system: cardiac, rate: .05, traits: [aging],
    names: [aortic stenosis, critical AS, calcific aortic valve disease],
    findings: [a late-peaking systolic murmur, delayed carotid upstrokes], imaging: [heavily calcified aortic leaflets]}
  mitral_regurgitation: {codes: [4240, I340], system: cardiac, rate: .035, given: {old_infarct: .1}, traits: [aging],
    names: [mitral regurgitation, mitral insufficiency, severe MR], findings: [a holosystolic apical murmur]}
  heart_failure: {codes: [4280, I509], miscoded: [42832, I5032], system: cardiac, rate: .1,
    given: {coronary_disease: .2, aortic_stenosis: .3, mitral_regurgitation: .3}, traits: [aging, familial],
    names: [congestive heart failure, CHF, heart failure, HFrEF], findings: [elevated JVP, an S3 gallop, a raised BNP],
    drugs: [furosemide, torsemide, carvedilol], imaging: [cardiomegaly with vascular congestion, Kerley B lines]}
  atrial_fibrillation: {codes: [42731, I4891], miscoded: [42732, I4892], system: cardiac, rate: .15,
    given: {heart_failure: .3, mitral_regurgitation: .25}, traits: [aging, familial],
    names: [atrial fibrillation, afib, a-fib, AF with RVR], findings: [an irregularly irregular rhythm, absent P waves],
    drugs: [diltiazem, digoxin, amiodarone], imaging: [left atrial enlargement]}
  anticoagulation: {codes: [V5861, Z7901], system: blood, rate: .015, given: {atrial_fibrillation: .35},
    names: [long-term anticoagulation, chronic anticoagulant use], drugs: [warfarin, Coumadin, apixaban]}
  pacemaker: {codes: [V4501, Z950], system: cardiac, rate: .015, given: {atrial_fibrillation: .08}, traits: [aging],
    names: [permanent pacemaker, PPM in situ], findings: [AV-paced beats], imaging: [a dual-lead generator]}
  peripheral_vascular_disease: {codes: [4439, I739], system: cardiac, rate: .015, given: {smoking: .1, diabetes: .08},
    names: [peripheral vascular disease, PVD, peripheral arterial disease], findings: [calf claudication],
    drugs: [cilostazol]}
  kidney_disease: {codes: [5859, N189], system: renal, rate: .04, given: {diabetes: .17, hypertension: .08},
    traits: [aging, familial], names: [chronic kidney disease, CKD, chronic renal insufficiency],
    findings: [a baseline creatinine near 2], drugs: [calcitriol], imaging: [bilateral renal cortical thinning]}
  end_stage_renal_disease: {codes: [5856, N186], system: renal, rate: .06, given: {diabetes: .08},
    names: [end stage renal disease, ESRD, end-stage kidney failure], findings: [an AV fistula with thrill, anuria],
    drugs: [sevelamer, Nephrocaps, cinacalcet], imaging: [atrophic native kidneys]}
  copd: {codes: [496, J449], system: lung, rate: .09, given: {smoking: .3}, traits: [aging, familial],
    names: [COPD, chronic obstructive pulmonary disease, obstructive lung disease],
    findings: [pursed-lip breathing, a prolonged expiratory phase], drugs: [tiotropium, Spiriva, ipratropium],
    imaging: [hyperinflation with flattened diaphragms, apical bullae]}
  asthma: {codes: [49390, J45909], system: lung, rate: .06, traits: [familial],
    names: [asthma, reactive airway disease], findings: [reduced peak flows], drugs: [montelukast, Flovent]}
  sleep_apnea: {codes: [32723, G4733], system: lung, rate: .025, given: {obesity: .35},
    names: [obstructive sleep apnea, OSA], findings: [loud snoring, home CPAP at night]}
  pulmonary_hypertension: {codes: [4168, I2789], system: lung, rate: .01, given: {copd: .08, sleep_apnea: .12},
    names: [cor pulmonale, elevated pulmonary pressures, PHTN], drugs: [sildenafil],
    imaging: [an enlarged main pulmonary artery]}
  reflux: {codes: [53081, K219], system: gut, rate: .12, given: {obesity: .12},
    names: [GERD, gastroesophageal reflux, acid reflux], findings: [heartburn after meals],
    drugs: [omeprazole, ranitidine], imaging: [a small hiatal hernia]}
  hepatitis_c: {codes: [07054, B182], system: gut, rate: .03, given: {alcohol_dependence: .12},
    names: [hepatitis C, HCV, hep C], findings: [a detectable viral load], drugs: [ribavirin]}
  cirrhosis: {codes: [5715, K7460], system: gut, rate: .055, given: {alcohol_dependence: .25, hepatitis_c: .3},
    traits: [familial], names: [cirrhosis, end stage liver disease, ESLD, cirrhotic liver],
    findings: [spider angiomata, a high MELD score], drugs: [nadolol, rifaximin, spironolactone],
    imaging: [a shrunken nodular liver, a recanalized umbilical vein]}
  hypothyroidism: {codes: [2449, E039], system: general, rate: .1, traits: [aging, familial],
    names: [hypothyroidism, underactive thyroid], findings: [an elevated TSH], drugs: [levothyroxine, Synthroid]}
  gout: {codes: [2749, M109], system: general, rate: .03, given: {kidney_disease: .12}, traits: [familial],
    names: [gout, gouty arthritis], findings: [tophi], drugs: [allopurinol, colchicine]}
  osteoporosis: {codes: [73300, M810], system: general, rate: .08, traits: [aging, female, familial],
    names: [osteoporosis, low bone density], drugs: [alendronate, Fosamax], imaging: [diffuse demineralization]}
  rheumatoid_arthritis: {codes: [7140, M069], system: general, rate: .02, traits: [familial],
    names: [rheumatoid arthritis, seropositive arthritis], findings: [ulnar deviation], drugs: [methotrexate, Plaquenil]}
  depression: {codes: [311, F329], system: neuro, rate: .1, given: {alcohol_dependence: .2}, traits: [familial],
    names: [depression, major depressive disorder, MDD], findings: [flat affect, anhedonia],
    drugs: [sertraline, citalopram, fluoxetine]}
  anxiety: {codes: [30000, F419], system: neuro, rate: .04, given: {depression: .25}, traits: [familial],
    names: [anxiety disorder, generalized anxiety], findings: [panic attacks], drugs: [clonazepam, buspirone]}
  dementia: {codes: [29420, F0390], system: neuro, rate: .085, traits: [aging, familial],
    names: [dementia, major neurocognitive disorder, advanced cognitive decline],
    findings: [poor short-term memory, dependence in all ADLs], drugs: [donepezil, memantine, Aricept],
    imaging: [marked hippocampal atrophy]}
  parkinsonism: {codes: [3320, G20], system: neuro, rate: .018, traits: [aging, familial],
    names: ["Parkinson's disease", parkinsonism], findings: [cogwheel rigidity, a pill-rolling tremor], drugs: [Sinemet]}
  epilepsy: {codes: [34590, G40909], system: neuro, rate: .035, traits: [familial],
    names: [epilepsy, seizure disorder], drugs: [lamotrigine, Dilantin, valproate]}
  prostatic_hyperplasia: {codes: [60000, N400], system: renal, rate: .08, traits: [aging, male],
    names: [BPH, benign prostatic hyperplasia], findings: [nocturia], drugs: [tamsulosin, finasteride],
    imaging: [an enlarged prostate]}
  breast_cancer_history: {codes: [V103, Z853], system: general, rate: .06, traits: [aging, female, familial],
    names: [breast cancer, breast carcinoma], findings: [a healed mastectomy scar], drugs: [tamoxifen, anastrozole]}
  lung_cancer: {codes: [1629, C3490], system: lung, rate: .018, given: {smoking: .06}, traits: [aging, familial],
    names: [lung cancer, NSCLC, bronchogenic carcinoma], drugs: [erlotinib], imaging: [a spiculated upper lobe mass]}
  liver_metastases: {codes: [1977, C787], system: gut, rate: .065, given: {lung_cancer: .25, breast_cancer_history: .1},
    names: [liver metastases, hepatic metastatic disease, mets to the liver],
    findings: [palliative chemotherapy, a rising CEA], drugs: [capecitabine],
    imaging: [innumerable hypodense hepatic lesions]}
  hiv: {codes: [042, B20], system: infection, rate: .012, given: {hepatitis_c: .1}, names: [HIV, AIDS],
    findings: [a low CD4 count], drugs: [Truvada, efavirenz, ritonavir]}
  anemia: {codes: [2859, D649], system: blood, rate: .09, given: {kidney_disease: .2, end_stage_renal_disease: .2},
    names: [chronic anemia, normocytic anemia], findings: [conjunctival pallor], drugs: [ferrous sulfate, epoetin]}

acute:
  myocardial_infarction: {codes: [41071, I214], system: cardiac, rate: .025, given: {coronary_disease: .25},
    traits: [familial], names: [NSTEMI, myocardial infarction, acute MI],
    symptoms: [crushing substernal chest pain, chest pressure radiating to the jaw],
    findings: [rising troponins, lateral ST depressions], drugs: [Integrilin, a Plavix load]}
  unstable_angina: {codes: [4111, I200], system: cardiac, rate: 0, given: {coronary_disease: .2},
    names: [unstable angina, crescendo angina], symptoms: [chest tightness at rest, worsening exertional chest pain],
    drugs: [a nitro drip]}
  cardiac_arrest: {codes: [4275, I469], system: cardiac, rate: .05, given: {myocardial_infarction: .1},
    names: [cardiac arrest, PEA arrest, asystolic arrest], symptoms: [sudden collapse without a pulse],
    findings: [ROSC after epinephrine, the cooling protocol], imaging: [anterior rib deformities after compressions]}
  cardiogenic_shock: {codes: [78551, R570], system: cardiac, rate: .003, given: {myocardial_infarction: .15},
    names: [cardiogenic shock, pump failure], findings: [a low cardiac index], drugs: [dobutamine, milrinone]}
  ventricular_tachycardia: {codes: [4271, I472], system: cardiac, rate: .015, given: {myocardial_infarction: .12},
    names: [ventricular tachycardia, VT, NSVT], symptoms: [palpitations and near syncope],
    findings: [wide-complex runs], drugs: [a lidocaine drip]}
  aortic_dissection: {codes: [44101, I7101], system: cardiac, rate: .006, given: {hypertension: .015},
    traits: [familial], names: [aortic dissection, type A dissection], symptoms: [tearing pain between the scapulae],
    drugs: [esmolol], imaging: [an intimal flap in the ascending aorta]}
  stroke: {codes: [43491, I639], system: neuro, rate: .03, given: {atrial_fibrillation: .06}, traits: [aging, familial],
    names: [ischemic stroke, CVA, cerebral infarction], symptoms: [facial droop and slurred speech, sudden aphasia],
    findings: [a pronator drift], drugs: [tPA], imaging: [restricted diffusion in the MCA territory]}
  intracerebral_hemorrhage: {codes: [431, I619], system: neuro, rate: .06, given: {anticoagulation: .05},
    traits: [familial], names: [intracerebral hemorrhage, ICH, intraparenchymal bleed, IPH],
    symptoms: [sudden hemiplegia and vomiting, headache followed by obtundation],
    findings: [a sluggish dilated pupil], drugs: [mannitol, nicardipine],
    imaging: [a hyperdense basal ganglia collection, blood in the lateral ventricles]}
  subarachnoid_hemorrhage: {codes: [430, I609], system: neuro, rate: .022, traits: [familial],
    names: [subarachnoid hemorrhage, SAH], symptoms: [a thunderclap headache], drugs: [nimodipine],
    imaging: [blood in the basal cisterns]}
  subdural_hematoma: {codes: [4321, I6200], system: neuro, rate: .02, given: {alcohol_dependence: .04}, traits: [aging],
    names: [subdural hematoma, SDH], symptoms: [drowsiness after a head strike],
    imaging: [a crescentic extra-axial collection]}
  seizure: {codes: [78039, R569], system: neuro, rate: .015, given: {intracerebral_hemorrhage: .1, stroke: .06},
    names: [convulsions, tonic-clonic seizure], symptoms: [witnessed shaking with tongue biting],
    findings: [a postictal state], drugs: [a Keppra load]}
  alcohol_withdrawal: {codes: [29181, F10239], system: neuro, rate: 0, given: {alcohol_dependence: .4},
    names: [alcohol withdrawal, ETOH withdrawal], symptoms: [tremors and sweats since the last drink],
    findings: [high CIWA scores], drugs: [diazepam, phenobarbital]}
  overdose: {codes: [9654, T391X2A], system: neuro, rate: .006, given: {depression: .1},
    names: [acetaminophen overdose, Tylenol ingestion], symptoms: [somnolence beside empty pill bottles],
    drugs: [N-acetylcysteine, activated charcoal]}
  hip_fracture: {codes: [8208, S72009A], system: general, rate: .015, given: {osteoporosis: .15}, traits: [aging],
    names: [hip fracture, femoral neck fracture], symptoms: [groin pain after a fall],
    findings: [a shortened externally rotated leg]}
  rib_fractures: {codes: [80709, S2249XA], system: lung, rate: .03, names: [multiple rib fractures, broken ribs],
    symptoms: [chest wall pain after a motor vehicle collision], findings: [splinting on inspiration],
    imaging: [displaced posterolateral rib fragments]}
  pneumothorax: {codes: [51289, J939], system: lung, rate: .012, given: {rib_fractures: .35},
    names: [pneumothorax, PTX], findings: [subcutaneous crepitus], imaging: [a visible apical pleural line]}
  pneumonia: {codes: [486, J189], system: lung, rate: .1, given: {copd: .14, hiv: .25},
    names: [pneumonia, PNA, lobar pneumonia], symptoms: [fever and productive cough, rigors with rusty sputum],
    findings: [purulent sputum, egophony], drugs: [azithromycin, levofloxacin],
    imaging: [lobar consolidation with air bronchograms]}
  aspiration: {codes: [5070, J690], system: lung, rate: .08, given: {stroke: .15, dementia: .08, overdose: .2},
    names: [aspiration pneumonitis, aspiration event, witnessed aspiration],
    symptoms: [choking on food followed by hypoxia], findings: [a failed swallow evaluation, food suctioned from the airway],
    drugs: [clindamycin, Unasyn], imaging: [dependent opacities with debris in the bronchi]}
  venous_thrombosis: {codes: [45340, I82409], system: blood, rate: .025, given: {liver_metastases: .08, hip_fracture: .1},
    traits: [familial], names: [deep vein thrombosis, deep venous clot], findings: [unilateral calf swelling],
    drugs: [therapeutic enoxaparin]}
  pulmonary_embolism: {codes: [41519, I2699], system: lung, rate: .018, given: {venous_thrombosis: .3},
    traits: [familial], names: [pulmonary embolism, pulmonary emboli, saddle embolus],
    symptoms: [pleuritic pain and sudden dyspnea], findings: [right heart strain],
    imaging: [segmental arterial filling defects]}
  pleural_effusion: {codes: [5119, J90], system: lung, rate: .08, given: {heart_failure: .08, lung_cancer: .25},
    names: [pleural effusion, pleural fluid collection, hydrothorax], findings: [dullness at the base],
    imaging: [blunting of the costophrenic angle, a layering meniscus]}
  atelectasis: {codes: [5180, J9811], system: lung, rate: .05, given: {rib_fractures: .2, obesity: .06},
    names: [atelectasis, lobar collapse], imaging: [plate-like opacity with volume loss]}
  urinary_infection: {codes: [5990, N390], system: infection, rate: .1, given: {prostatic_hyperplasia: .15, dementia: .1},
    names: [urinary tract infection, UTI, cystitis], symptoms: [dysuria and flank pain],
    findings: [cloudy foul-smelling urine, pyuria], drugs: [ciprofloxacin, Bactrim]}
  cellulitis: {codes: [6826, L03119], system: infection, rate: .018, given: {diabetes: .05},
    names: [cellulitis, soft tissue infection of the leg], symptoms: [a red hot swollen leg],
    findings: [spreading erythema], drugs: [cefazolin]}
  cholangitis: {codes: [5761, K8309], system: gut, rate: .022, names: [cholangitis, biliary infection],
    symptoms: [fever with right upper quadrant pain], findings: [a rising alkaline phosphatase],
    imaging: [a dilated common bile duct]}
  pancreatitis: {codes: [5770, K8590], system: gut, rate: .018, given: {alcohol_dependence: .1, cholangitis: .15},
    names: [pancreatitis, pancreatic inflammation], symptoms: [epigastric pain boring to the back],
    findings: [a lipase in the thousands], imaging: [peripancreatic stranding]}
  bowel_obstruction: {codes: [5609, K56609], system: gut, rate: .022, names: [small bowel obstruction, SBO],
    symptoms: [bilious vomiting and obstipation], imaging: [dilated loops with a transition point]}
  clostridium_difficile: {codes: [00845, A0472], system: infection, rate: .075, given: {pneumonia: .04},
    names: [C. diff colitis, Clostridium difficile, C diff, pseudomembranous colitis],
    symptoms: [profuse watery diarrhea], findings: [a positive stool toxin], drugs: [oral vancomycin, fidaxomicin]}
  endocarditis: {codes: [4210, I330], system: cardiac, rate: .008, given: {hepatitis_c: .06},
    names: [endocarditis, infected valve], symptoms: [weeks of fevers and night sweats],
    findings: [splinter hemorrhages, a mobile vegetation], drugs: [nafcillin, gentamicin]}
  sepsis: {codes: [0389, A419], system: infection, rate: .03,
    given: {pneumonia: .2, urinary_infection: .2, cholangitis: .5, cellulitis: .2, endocarditis: .5},
    names: [sepsis, septicemia], symptoms: [fever with rigors and lethargy],
    findings: [positive blood cultures, bandemia], drugs: [Zosyn, meropenem, cefepime]}
  septic_shock: {codes: [78552, R6521], system: infection, rate: .025, given: {sepsis: .42},
    names: [septic shock, distributive shock, vasodilatory shock],
    findings: [a MAP below 60 despite fluids, an escalating pressor requirement], drugs: [Levophed, vasopressin]}
  gastrointestinal_bleed: {codes: [5789, K922], system: gut, rate: .08, given: {cirrhosis: .15, anticoagulation: .08},
    names: [GI bleed, gastrointestinal hemorrhage, GIB, UGIB],
    symptoms: [black tarry stools, coffee-ground emesis, bright red blood per rectum],
    findings: [melena, guaiac positive stool], drugs: [a Protonix drip, octreotide],
    imaging: [contrast extravasation into the bowel lumen]}
  blood_loss_anemia: {codes: [2851, D62], system: blood, rate: .04, given: {gastrointestinal_bleed: .4, hip_fracture: .3},
    names: [acute blood loss anemia, posthemorrhagic anemia], findings: [a ten point hematocrit drop]}
  ascites: {codes: [78959, R188], system: gut, rate: .005, given: {cirrhosis: .3, liver_metastases: .1},
    names: [ascites, peritoneal fluid], symptoms: [increasing abdominal girth], findings: [a fluid wave],
    imaging: [free fluid in all four quadrants]}
  hepatic_encephalopathy: {codes: [5722, K7290], system: gut, rate: 0, given: {cirrhosis: .22},
    names: [hepatic encephalopathy, portosystemic encephalopathy], symptoms: [day-night reversal and somnolence],
    findings: [asterixis], drugs: [lactulose]}
  ketoacidosis: {codes: [25012, E1110], system: general, rate: 0, given: {diabetes: .08},
    names: [diabetic ketoacidosis, DKA], symptoms: [polyuria and polydipsia], findings: [serum ketones],
    drugs: [an insulin drip]}
  dehydration: {codes: [27651, E860], retired: 2765, system: renal, rate: .04,
    given: {ketoacidosis: .5, clostridium_difficile: .15}, names: [dehydration, volume depletion],
    symptoms: [poor oral intake and lightheadedness], findings: [poor skin turgor]}
  respiratory_failure: {codes: [51881, J9600], miscoded: [51884, J9620], retired: 5185, system: lung, rate: .07,
    given: {pneumonia: .25, aspiration: .15, copd: .08, cardiac_arrest: .15, overdose: .2},
    names: [acute respiratory failure, hypoxemic respiratory failure, hypercarbic failure, resp failure],
    symptoms: [severe shortness of breath], findings: [accessory muscle use, desaturation to the 70s],
    imaging: [diffuse bilateral airspace opacities]}
  kidney_failure: {codes: [5849, N179], miscoded: [5845, N170], system: renal, rate: .1,
    given: {sepsis: .3, kidney_disease: .25, dehydration: .3, cardiogenic_shock: .5},
    names: [acute kidney injury, acute renal failure, AKI, ARF], findings: [a rising creatinine, oliguria, muddy brown casts]}
  acidosis: {codes: [2762, E872], system: renal, rate: .03, given: {septic_shock: .25, kidney_failure: .12},
    names: [metabolic acidosis, lactic acidosis, acidemia], findings: [a wide anion gap], drugs: [a bicarbonate drip]}
  hyperkalemia: {codes: [2767, E875], system: renal, rate: .015, given: {kidney_failure: .12, end_stage_renal_disease: .2},
    names: [hyperkalemia, high potassium], findings: [peaked T waves], drugs: [Kayexalate]}
  hyponatremia: {codes: [2761, E871], system: renal, rate: .05, given: {cirrhosis: .15, subarachnoid_hemorrhage: .25},
    names: [hyponatremia, low sodium], findings: [a sodium in the 120s], drugs: [salt tablets]}
  hypernatremia: {codes: [2760, E870], system: renal, rate: .03, given: {dehydration: .2},
    names: [hypernatremia, high sodium], findings: [a free water deficit]}
  thrombocytopenia: {codes: [2875, D696], system: blood, rate: .035, given: {cirrhosis: .2, sepsis: .1},
    names: [thrombocytopenia, low platelets], findings: [petechiae]}
  delirium: {codes: [2930, F05], system: neuro, rate: .1, given: {dementia: .15, alcohol_withdrawal: .2}, traits: [aging],
    names: [delirium, acute confusional state, ICU psychosis],
    findings: [waxing and waning attention, a positive CAM screen, sundowning], drugs: [Haldol, Zyprexa]}
  malnutrition: {codes: [2639, E46], system: gut, rate: .08, given: {liver_metastases: .1, bowel_obstruction: .2},
    names: [malnutrition, protein-calorie deficiency, poor nutritional status],
    findings: [temporal wasting, a very low prealbumin], drugs: [megestrol], imaging: [a paucity of subcutaneous fat]}
  pressure_ulcer: {codes: [70703, L89159], retired: 7070, system: general, rate: .035,
    given: {malnutrition: .12, dementia: .08}, names: [sacral pressure ulcer, decubitus ulcer, sacral decub],
    findings: [an open area over the coccyx]}
  do_not_resuscitate: {codes: [V4986, Z66], system: general, rate: .085, given: {dementia: .1, liver_metastases: .1},
    traits: [aging], names: [DNR status, do not resuscitate order, DNR/DNI], findings: [a signed MOLST form]}

procedure:
  intubation: {codes: [9604, 0BH17EZ], system: lung, rate: .06, given: {respiratory_failure: .45, cardiac_arrest: .3},
    names: [endotracheal intubation, rapid sequence intubation], drugs: [etomidate, succinylcholine],
    imaging: [an endotracheal tube above the carina]}
  ventilation: {codes: [9671, 5A1945Z], miscoded: [9672, 5A1955Z], system: lung, rate: .04, given: {intubation: .85},
    names: [mechanical ventilation, ventilator support], findings: [assist control settings, a daily RSBI],
    drugs: [propofol]}
  noninvasive_ventilation: {codes: [9390, 5A09357], system: lung, rate: .015, given: {copd: .12, sleep_apnea: .2},
    names: [BiPAP, noninvasive mask support]}
  tracheostomy: {codes: [311, 0B110F4], system: lung, rate: 0, given: {ventilation: .1},
    names: [tracheostomy, trach placement], findings: [a Passy-Muir valve]}
  bronchoscopy: {codes: [3324, 0B9D8ZX], system: lung, rate: .01, given: {pneumonia: .15, lung_cancer: .3, atelectasis: .1},
    names: [bronchoscopy, bronchoalveolar lavage, BAL]}
  thoracentesis: {codes: [3491, 0W993ZZ], system: lung, rate: .003, given: {pleural_effusion: .25},
    names: [thoracentesis, pleural tap]}
  chest_tube: {codes: [3404, 0W9930Z], system: lung, rate: .008, given: {pneumothorax: .7},
    names: [chest tube placement, tube thoracostomy], findings: [an air leak on water seal]}
  central_line: {codes: [3893, 02HV33Z], system: cardiac, rate: .14, given: {septic_shock: .45, sepsis: .2},
    names: [central line placement, central venous catheterization, CVL insertion],
    imaging: [a catheter tip at the cavoatrial junction]}
  arterial_line: {codes: [3891, 03HY32Z], system: cardiac, rate: .06, given: {ventilation: .2, cardiogenic_shock: .5},
    names: [arterial line placement, radial a-line]}
  catheterization: {codes: [3722, 4A023N7], system: cardiac, rate: .01,
    given: {myocardial_infarction: .65, unstable_angina: .7, aortic_stenosis: .3},
    names: [cardiac catheterization, left heart cath], findings: [a femoral sheath site]}
  angioplasty: {codes: [0066, 02703ZZ], system: cardiac, rate: 0, given: {catheterization: .35},
    names: [coronary angioplasty, PTCA, PCI], drugs: [bivalirudin]}
  bypass_graft: {codes: [3615, 02100Z9], system: cardiac, rate: 0, given: {unstable_angina: .6, coronary_disease: .18},
    names: [CABG, coronary bypass grafting, LIMA to LAD graft], findings: [a vein harvest site],
    imaging: [new sternotomy wires and mediastinal clips]}
  valve_replacement: {codes: [3521, 02RF08Z], system: cardiac, rate: 0, given: {aortic_stenosis: .45, endocarditis: .2},
    names: [aortic valve replacement, tissue AVR], imaging: [a bioprosthetic valve ring]}
  cardiopulmonary_bypass: {codes: [3961, 5A1221Z], system: cardiac, rate: 0,
    given: {bypass_graft: .9, valve_replacement: .95, aortic_dissection: .6},
    names: [cardiopulmonary bypass, extracorporeal circulation], drugs: [protamine]}
  balloon_pump: {codes: [3761, 5A02210], system: cardiac, rate: 0, given: {cardiogenic_shock: .5, bypass_graft: .06},
    names: [intra-aortic balloon pump, IABP]}
  hemodialysis: {codes: [3995, 5A1D70Z], system: renal, rate: 0,
    given: {end_stage_renal_disease: .6, kidney_failure: .1, hyperkalemia: .2},
    names: [hemodialysis, renal replacement therapy, CVVHD], findings: [two liters of ultrafiltration]}
  endoscopy: {codes: [4513, 0DJ08ZZ], system: gut, rate: .012, given: {gastrointestinal_bleed: .45, cirrhosis: .1},
    names: [upper endoscopy, EGD]}
  colonoscopy: {codes: [4523, 0DJD8ZZ], system: gut, rate: .008, given: {gastrointestinal_bleed: .2},
    names: [colonoscopy, lower scope], drugs: [GoLYTELY]}
  paracentesis: {codes: [5491, 0W9G3ZZ], system: gut, rate: 0, given: {ascites: .65},
    names: [paracentesis, abdominal tap]}
  tube_feeding: {codes: [966, 3E0G76Z], system: gut, rate: .03, given: {ventilation: .35, stroke: .3, malnutrition: .2},
    names: [tube feeding, enteral nutrition], findings: [minimal gastric residuals],
    imaging: [a Dobhoff tip beyond the pylorus]}
  parenteral_nutrition: {codes: [9915, 3E0436Z], system: gut, rate: .015, given: {bowel_obstruction: .5, pancreatitis: .3},
    names: [TPN, parenteral nutrition]}
  transfusion: {codes: [9904, 30233N1], system: blood, rate: .05, given: {blood_loss_anemia: .65, anemia: .15},
    names: [red cell transfusion, PRBC transfusion, transfusion of packed cells]}
  lumbar_puncture: {codes: [0331, 009U3ZX], system: neuro, rate: .015, given: {seizure: .25, delirium: .05},
    names: [lumbar puncture, spinal tap], findings: [a normal opening pressure]}
  craniotomy: {codes: [0124, 00J00ZZ], system: neuro, rate: .004,
    given: {subdural_hematoma: .5, intracerebral_hemorrhage: .12}, names: [craniotomy, open cranial surgery],
    imaging: [a bone flap with pneumocephalus]}

newborn:
  live_birth: {codes: [V3000, Z3800], system: general, rate: 1, names: [liveborn singleton, newborn infant]}
  prematurity: {codes: [76527, P0736], system: general, rate: .55, names: [prematurity, preterm birth]}
  neonatal_jaundice: {codes: [7746, P599], system: gut, rate: .15, given: {prematurity: .4},
    names: [neonatal jaundice, hyperbilirubinemia], findings: [phototherapy lights]}
  neonatal_respiratory_distress: {codes: [769, P220], system: lung, rate: .03, given: {prematurity: .35},
    names: [hyaline membrane disease, RDS], findings: [grunting and flaring], drugs: [surfactant]}

donor:
  organ_donation: {codes: [V596, Z526], system: general, rate: 1, names: [organ donation, liver procurement]}
