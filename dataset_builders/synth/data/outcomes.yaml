# The planted risk: log-odds = intercept + the weights of the admission's true conditions.
#
# Each outcome has ten strong factors, common enough to be found in a few thousand stays, and some weak ones.
# A bounceback is also a readmission, and a death in hospital is here also one within 30 days, so the wider outcome
# of each pair has an intercept and weights that are no smaller than the narrower one's.

bounceback:
  intercept: -5.55
  weights: {aspiration: 1.4, gastrointestinal_bleed: 1.35, clostridium_difficile: 1.3, end_stage_renal_disease: 1.3,
    pleural_effusion: 1.25, respiratory_failure: 1.2, delirium: 1.2, copd: 1.15, heart_failure: 1.1, kidney_failure: 1.1,
    atrial_fibrillation: 0.25, pneumonia: 0.2, hyponatremia: 0.2, bypass_graft: -0.4, overdose: -0.4}
readmission_30d:
  intercept: -4.9
  weights: {aspiration: 1.4, gastrointestinal_bleed: 1.35, clostridium_difficile: 1.35, end_stage_renal_disease: 1.45,
    pleural_effusion: 1.25, respiratory_failure: 1.2, delirium: 1.2, copd: 1.25, heart_failure: 1.25, kidney_failure: 1.1,
    atrial_fibrillation: 0.25, pneumonia: 0.2, hyponatremia: 0.2, alcohol_dependence: 0.3, ketoacidosis: 0.3,
    bypass_graft: -0.4, overdose: -0.2}
mortality_in_hospital:
  intercept: -6.45
  weights: {do_not_resuscitate: 2.0, liver_metastases: 1.9, cardiac_arrest: 1.9, intracerebral_hemorrhage: 1.8,
    septic_shock: 1.7, cirrhosis: 1.7, malnutrition: 1.6, dementia: 1.6, respiratory_failure: 1.5, aspiration: 1.5,
    kidney_failure: 0.3, heart_failure: 0.25, stroke: 0.3, bypass_graft: -0.5, ketoacidosis: -0.4}
mortality_30d:
  intercept: -5.6
  weights: {do_not_resuscitate: 2.1, liver_metastases: 2.2, cardiac_arrest: 1.9, intracerebral_hemorrhage: 1.8,
    septic_shock: 1.7, cirrhosis: 1.7, malnutrition: 1.7, dementia: 1.8, respiratory_failure: 1.5, aspiration: 1.5,
    kidney_failure: 0.3, heart_failure: 0.3, stroke: 0.3, lung_cancer: 0.4, bypass_graft: -0.5, ketoacidosis: -0.4}
