# Patterns: {a|b} is a choice, {60-110} or {3.2-5.1} a number, {name} a word list below.
# MIMIC-IV gets ___ in place of every [** **] tag.

# A frame puts one of a condition's phrases (`says`) at the @ of one of its forms.
frames:
  nursing: {kind: affirmed, says: names, forms: ["{Pt|Patient} with @. ", "{Followed|Monitored|Being treated} for @. ",
    "@ {unchanged|ongoing|as before|noted|discussed on rounds}. ", "{Team|MD|HO|Resident} aware of @. ",
    "{Known|Has|Dx} @, {see flowsheet|will monitor|plan unchanged}. ", "Teaching done with {relative} re pt's @. "]}
  done: {kind: affirmed, says: names, forms: ["{S/p|Underwent|Required|Tolerated} @ {when}. ",
    "@ {when}, {no complications|tolerated well|consent in chart}. "]}
  seen: {kind: indirect, says: findings, forms: ["{Noted|Continues with|Still has|Notable for} @. ", "@ {when}. ",
    "@, {MD aware|team notified|will follow|unchanged from prior}. "]}
  given: {kind: indirect, says: drugs, forms: ["{Started on|Continues on|Remains on|Received|Given} @ {when}. ",
    "@ {as ordered|per protocol|continued|dose adjusted}. "]}
  denied: {kind: negated, says: names, forms: ["No {evidence of|signs of|s/s of|history of|h/o|known} @. ",
    "{Negative for|Denies|Ruled out for|Workup negative for|Not consistent with} @. ",
    "@ {was ruled out|has been excluded|is not present}. "]}
  family: {kind: family, says: names, forms: ["{kin} {had|with|was treated for|was diagnosed with} @{| at age {40-85}}. ",
    "{Family history of|FH of|Strong family history of|Family hx positive for} @. ", "@ {runs in the family|in two siblings}. "]}
  listed: {kind: affirmed, says: names, forms: ["{with |has |known |now with |h/o ||}@, "], capital: "no"}
  item: {kind: affirmed, says: names, forms: ["@\n", "- @\n", "- @{|, since {date}|, followed by {doctor}}\n"]}
  problem: {kind: affirmed, says: names, forms: ["# @ - {course} {plan}\n", "{1-9}) @. {course} {plan}\n"]}
  course: {kind: affirmed, says: names, forms: ["# @. {story} {story_end}\n", "The patient was treated for @. {story}\n"]}
  medication: {kind: indirect, says: drugs, forms: ["@ {dose} {schedule}\n", "- @ {dose} PO {schedule}\n"]}
  complaint: {kind: indirect, says: symptoms, forms: ["@\n"]}
  arrival: {kind: indirect, says: symptoms, forms: ["{Presents|Presented|Came in|Brought in|Transferred} with @. ",
    "{Over the past {2-6} days|On the day of admission|The night before} {developed|there was|had} @. "]}
  suspected: {kind: affirmed, says: names, forms: ["{Found to have|Admitted with|Initial workup showed|Felt to have} @. "]}
  film: {kind: indirect, says: imaging, forms: ["{There is|Again seen is|The study shows|Note is made of} @. ",
    "@, {new|unchanged|slightly improved|more conspicuous} since {date}. "]}
  film_denied: {kind: negated, says: names, forms: ["{No|There is no|No evidence of|No findings to suggest} @. "]}
  impression: {kind: affirmed, says: names, forms: ["{Findings consistent with|Appearance compatible with|Known} @.\n", "@.\n"]}

words:
  date: ["[**{1-12}-{1-28}**]", "[**{1-12}-{1-28}**]", "[**Month (only) {100-999}**]"]
  doctor: ["Dr. [**Last Name (STitle) {100-9999}**]", "[**First Name8 (NamePattern2) {100-999}**] [**Last Name (NamePattern1) **]"]
  place: ["[**Hospital1 {10-99}**]", "[**Hospital {100-9999}**]", "[**Location (un) {100-999}**]"]
  phone: ["[**Telephone/Fax (1) {1000-99999}**]"]
  clock: ["{10-23}{00|15|30|45}", "{1-11}{am|pm}"]
  when: [overnight, this shift, today, this am, this afternoon, yesterday, on days, on evenings, "at {clock}", earlier]
  relative: [wife, husband, daughter, son, sister, brother, niece, nephew, partner, granddaughter, friend, cousin]
  kin: [Mother, Father, Sister, Brother, Maternal aunt, Paternal uncle, Grandmother, Grandfather]
  side: [left, right, L, R]
  degree: [mild, minimal, slight, moderate, trace, marked, scant]
  bp: ["{92-158}/{44-88}"]
  dose: ["{5|10|20|25|40|50|100|250|500} mg"]
  schedule: [daily, BID, TID, QHS, Q6H, Q8H, every morning, twice a day, as directed]
  limb: ["{side} {forearm|hand|wrist|antecubital|upper arm|shin|heel|thigh|elbow|ankle|shoulder|knee}"]
  service: [cardiology, nephrology, neurology, surgery, hematology, endocrine, psychiatry, geriatrics, pulmonary, pharmacy,
    infectious disease, gastroenterology, orthopedics, urology, dermatology, rheumatology, anesthesia, vascular, ophthalmology]
  routine_drug: [acetaminophen, docusate, senna, bisacodyl, ondansetron, famotidine, multivitamin, oxycodone, morphine,
    hydromorphone, fentanyl, melatonin, trazodone, simethicone, magnesium oxide, vitamin D, folic acid, aspirin,
    polyethylene glycol, chlorhexidine, miconazole powder, artificial tears, guaifenesin, loratadine, tramadol, fish oil]
  lab: [magnesium, phosphate, ionized calcium, albumin, ferritin, cortisol, fibrinogen, haptoglobin, osmolality, CK, LDH,
    triglycerides, reticulocytes, amylase, ESR, CRP, B12, folate, coags, differential, electrolytes, LFTs, transferrin]
  job: [teacher, electrician, machinist, accountant, bus driver, carpenter, librarian, cashier, engineer, plumber, cook,
    firefighter, mail carrier, secretary, fisherman, welder, attorney, janitor, florist, mechanic, barber, musician,
    farmer, salesperson, painter, bookkeeper, programmer, roofer, tailor, dispatcher, baker, landscaper, photographer]
  hobby: [gardening, reading, crosswords, fishing, knitting, baseball, woodworking, chess, bowling, cooking, golf, singing,
    birdwatching, quilting, hiking, bingo, sailing, dancing, volunteering, travel]
  allergen: [Penicillins, Sulfa, Codeine, Latex, Iodine, Shellfish, Erythromycin, Adhesive Tape, Percocet, Demerol, Peanuts]
  course: [Improving slowly., Stable overnight., Somewhat worse today., At baseline., Likely multifactorial.,
    Responding to current therapy., Little change since yesterday., Outside records reviewed.]
  plan: ["Continue current {regimen|management}, {trend|recheck} {lab} {in am|q6h|this afternoon}.",
    "{Appreciate|Follow up|Awaiting} {service} {recs|input|evaluation}.", "{Reassess|Revisit|Discuss} {on rounds|tomorrow}."]
  story: ["The {service} service was consulted and {agreed with|helped to guide|adjusted} management.",
    "This {improved|stabilized|was controlled} over {2-9} days with {supportive care|medical therapy|close monitoring}.",
    "The regimen was {titrated|simplified|resumed|held briefly} on hospital day {2-9}.",
    "Serial {examinations|measurements|studies} were {reassuring|followed closely|unchanged}."]
  story_end: ["Follow up with {doctor} in {1-6} weeks.", "Outpatient {lab} should be checked.", "No further changes were made."]
