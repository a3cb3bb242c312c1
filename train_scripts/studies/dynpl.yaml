# Tables 1-4 and 6 of Lovelace et al. 2020: 300 runs. docs/studies.md explains the keys.
#   hf-dynpl build mimic3 MIMIC --out icu --protocol paper
#   hf-dynpl study train_scripts/studies/dynpl.yaml --dataset icu --out dynpl-study \
#       --set phecode_map=phecode_icd9_rolled.csv --set phecode_definitions=phecode_definitions1.2.csv
title: Dynamic problem lists
datasets:
  icu: icu

models:
  cnn-max:
  conv-attn:
  lstm-attn:
  extractor: {model: dynpl, outcomes: none}
  dynpl:
  frozen-dynpl: {model: dynpl, starts_from: extractor, freeze_extractor: true}
  oracle:
problems:
  - &full-icd icd-dx,icd-pr
  - &full-phecodes phecode,icd-pr-rolled
  - &rolled-icd icd-dx-rolled,icd-pr-rolled
  - &rolled-phecodes phecode-rolled,icd-pr-rolled
  - icd-dx-rolled
  - icd-pr-rolled
  - phecode-rolled
outcomes: [mortality_in_hospital, mortality_30d, bounceback, readmission_30d]
train:
  recipe: paper

tables:
  table1:
    kind: outcomes
    title: "Table 1: outcome prediction"
    models: [cnn-max, conv-attn, lstm-attn, dynpl]
  table2:
    kind: problems
    title: "Table 2: problem extraction"
    note: Each row is a model trained for that outcome. The extractor was trained for none.
    models: [extractor, dynpl]
    problems: [*full-icd, *full-phecodes, *rolled-icd, *rolled-phecodes]
  table3:
    kind: outcomes
    title: "Table 3: end-to-end training"
    models: [dynpl, frozen-dynpl]
    problems: [*rolled-icd, *rolled-phecodes]
  table4:
    kind: outcomes
    title: "Table 4: against the oracle"
    note: The oracle reads the stay's true codes, which are assigned later.
    models: [dynpl, oracle]
    problems: [*rolled-icd, *rolled-phecodes]
  table6:
    kind: risk-factors
    title: "Table 6: risk factors"
    note: >-
      Weights of the outcome layer, before calibration. The paper names no problem set for this table. Its problems'
      names are those of rolled phecodes and of the rolled procedure icd9pr:389.
    models: [dynpl]
    problems: [*rolled-phecodes]

published:
  source: Lovelace et al. 2020
  note: >-
    The paper has five folds of 45,260 stays, chosen as `build --protocol paper` chooses them. Its folds hold other
    patients than ours.
  figures:
    icu:
      cnn-max:
        mortality_in_hospital: {auroc: 0.852 ± 0.015, auprc: 0.323 ± 0.048}
        mortality_30d: {auroc: 0.842 ± 0.008, auprc: 0.430 ± 0.009}
        bounceback: {auroc: 0.661 ± 0.018, auprc: 0.148 ± 0.016}
        readmission_30d: {auroc: 0.650 ± 0.011, auprc: 0.212 ± 0.018}
      conv-attn:
        mortality_in_hospital: {auroc: 0.865 ± 0.015, auprc: 0.330 ± 0.038}
        mortality_30d: {auroc: 0.852 ± 0.007, auprc: 0.415 ± 0.012}
        bounceback: {auroc: 0.707 ± 0.009, auprc: 0.173 ± 0.018}
        readmission_30d: {auroc: 0.684 ± 0.004, auprc: 0.235 ± 0.017}
      lstm-attn:
        mortality_in_hospital: {auroc: 0.853 ± 0.015, auprc: 0.308 ± 0.046}
        mortality_30d: {auroc: 0.855 ± 0.008, auprc: 0.431 ± 0.007}
        bounceback: {auroc: 0.695 ± 0.010, auprc: 0.154 ± 0.009}
        readmission_30d: {auroc: 0.681 ± 0.008, auprc: 0.231 ± 0.021}
      dynpl / icd-dx,icd-pr:
        mortality_in_hospital:
          auroc: 0.823 ± 0.023
          auprc: 0.218 ± 0.036
          micro_auroc: 0.862 ± 0.022
          macro_auroc: 0.738 ± 0.014
        mortality_30d:
          auroc: 0.821 ± 0.012
          auprc: 0.352 ± 0.031
          micro_auroc: 0.847 ± 0.026
          macro_auroc: 0.733 ± 0.021
        bounceback:
          auroc: 0.667 ± 0.015
          auprc: 0.138 ± 0.018
          micro_auroc: 0.853 ± 0.005
          macro_auroc: 0.753 ± 0.005
        readmission_30d:
          auroc: 0.659 ± 0.011
          auprc: 0.213 ± 0.016
          micro_auroc: 0.865 ± 0.022
          macro_auroc: 0.756 ± 0.013
      dynpl / phecode,icd-pr-rolled:
        mortality_in_hospital:
          auroc: 0.837 ± 0.047
          auprc: 0.252 ± 0.090
          micro_auroc: 0.887 ± 0.012
          macro_auroc: 0.753 ± 0.021
        mortality_30d:
          auroc: 0.836 ± 0.013
          auprc: 0.393 ± 0.028
          micro_auroc: 0.893 ± 0.011
          macro_auroc: 0.757  # Its deviation is illegible in our copy.
        bounceback:
          auroc: 0.692 ± 0.014
          auprc: 0.154 ± 0.013
          micro_auroc: 0.889 ± 0.003
          macro_auroc: 0.760 ± 0.007
        readmission_30d:
          auroc: 0.669 ± 0.006
          auprc: 0.219 ± 0.008
          micro_auroc: 0.891 ± 0.009
          macro_auroc: 0.764 ± 0.006
      dynpl / icd-dx-rolled,icd-pr-rolled:
        mortality_in_hospital:
          auroc: 0.866 ± 0.011
          auprc: 0.322 ± 0.046
          micro_auroc: 0.906 ± 0.004
          macro_auroc: 0.754 ± 0.007
        mortality_30d:
          auroc: 0.857 ± 0.005
          auprc: 0.438 ± 0.012
          micro_auroc: 0.902 ± 0.002
          macro_auroc: 0.749 ± 0.006
        bounceback:
          auroc: 0.703 ± 0.013
          auprc: 0.168 ± 0.021
          micro_auroc: 0.905 ± 0.002
          macro_auroc: 0.754 ± 0.009
        readmission_30d:
          auroc: 0.683 ± 0.003
          auprc: 0.234 ± 0.016
          micro_auroc: 0.905 ± 0.001
          macro_auroc: 0.748 ± 0.008
      dynpl / phecode-rolled,icd-pr-rolled:
        mortality_in_hospital:
          auroc: 0.865 ± 0.016
          auprc: 0.330 ± 0.040
          micro_auroc: 0.906 ± 0.003
          macro_auroc: 0.740 ± 0.009
          phecode:276: 0.189 ± 0.027
          phecode:591: 0.081 ± 0.018
          icd9pr:389: 0.079 ± 0.060
          phecode:585: 0.073 ± 0.020
          phecode:480: 0.071 ± 0.018
        mortality_30d:
          auroc: 0.855 ± 0.006
          auprc: 0.435 ± 0.007
          micro_auroc: 0.902 ± 0.002
          macro_auroc: 0.733 ± 0.007
          phecode:276: 0.151 ± 0.057
          icd9pr:389: 0.091 ± 0.035
          phecode:480: 0.078 ± 0.026
          phecode:591: 0.072 ± 0.040
          phecode:428: 0.067 ± 0.016
        bounceback:
          auroc: 0.705 ± 0.017
          auprc: 0.168 ± 0.019
          micro_auroc: 0.908 ± 0.002
          macro_auroc: 0.744 ± 0.010
          phecode:276: 0.081 ± 0.025
          icd9pr:389: 0.076 ± 0.028
          phecode:428: 0.059 ± 0.014
          phecode:585: 0.037 ± 0.014
          phecode:401: 0.037 ± 0.034
        readmission_30d:
          auroc: 0.687 ± 0.005
          auprc: 0.234 ± 0.011
          micro_auroc: 0.908 ± 0.002
          macro_auroc: 0.739 ± 0.010
          phecode:276: 0.110 ± 0.019
          phecode:585: 0.081 ± 0.022
          icd9pr:389: 0.072 ± 0.019
          phecode:428: 0.069 ± 0.021
          phecode:285: 0.069 ± 0.061
      dynpl / icd-dx-rolled:
        mortality_in_hospital: {auroc: 0.869 ± 0.010, auprc: 0.332 ± 0.037}
        mortality_30d: {auroc: 0.852 ± 0.008, auprc: 0.424 ± 0.021}
        bounceback: {auroc: 0.710 ± 0.014, auprc: 0.170 ± 0.011}
        readmission_30d: {auroc: 0.688 ± 0.004, auprc: 0.238 ± 0.012}
      dynpl / icd-pr-rolled:
        mortality_in_hospital: {auroc: 0.863 ± 0.011, auprc: 0.329 ± 0.030}
        mortality_30d: {auroc: 0.855 ± 0.005, auprc: 0.443 ± 0.011}
        bounceback: {auroc: 0.708 ± 0.012, auprc: 0.178 ± 0.019}
        readmission_30d: {auroc: 0.690 ± 0.006, auprc: 0.239 ± 0.017}
      dynpl / phecode-rolled:
        mortality_in_hospital: {auroc: 0.867 ± 0.014, auprc: 0.327 ± 0.040}
        mortality_30d: {auroc: 0.858 ± 0.007, auprc: 0.440 ± 0.021}
        bounceback: {auroc: 0.710 ± 0.013, auprc: 0.173 ± 0.019}
        readmission_30d: {auroc: 0.689 ± 0.003, auprc: 0.238 ± 0.011}
      frozen-dynpl / icd-dx-rolled,icd-pr-rolled:
        mortality_in_hospital: {auroc: 0.852 ± 0.008, auprc: 0.254 ± 0.032}
        mortality_30d: {auroc: 0.847 ± 0.006, auprc: 0.365 ± 0.024}
        bounceback: {auroc: 0.698 ± 0.011, auprc: 0.161 ± 0.012}
        readmission_30d: {auroc: 0.677 ± 0.004, auprc: 0.224 ± 0.010}
      frozen-dynpl / phecode-rolled,icd-pr-rolled:
        mortality_in_hospital: {auroc: 0.837 ± 0.017, auprc: 0.215 ± 0.035}
        mortality_30d: {auroc: 0.834 ± 0.011, auprc: 0.322 ± 0.032}
        bounceback: {auroc: 0.700 ± 0.008, auprc: 0.163 ± 0.008}
        readmission_30d: {auroc: 0.680 ± 0.008, auprc: 0.229 ± 0.017}
      oracle / icd-dx-rolled,icd-pr-rolled:
        mortality_in_hospital: {auroc: 0.875 ± 0.015, auprc: 0.331 ± 0.062}
        mortality_30d: {auroc: 0.839 ± 0.003, auprc: 0.404 ± 0.012}
        bounceback: {auroc: 0.807 ± 0.013, auprc: 0.294 ± 0.039}
        readmission_30d: {auroc: 0.732 ± 0.007, auprc: 0.314 ± 0.016}
      oracle / phecode-rolled,icd-pr-rolled:
        mortality_in_hospital: {auroc: 0.850 ± 0.015, auprc: 0.268 ± 0.049}
        mortality_30d: {auroc: 0.818 ± 0.010, auprc: 0.320 ± 0.039}
        bounceback: {auroc: 0.808 ± 0.013, auprc: 0.286 ± 0.034}
        readmission_30d: {auroc: 0.733 ± 0.007, auprc: 0.312 ± 0.013}
      extractor / icd-dx,icd-pr:
        none: {micro_auroc: 0.946 ± 0.001, macro_auroc: 0.887 ± 0.002}
      extractor / phecode,icd-pr-rolled:
        none: {micro_auroc: 0.945 ± 0.001, macro_auroc: 0.877 ± 0.002}
      extractor / icd-dx-rolled,icd-pr-rolled:
        none: {micro_auroc: 0.952 ± 0.000, macro_auroc: 0.888 ± 0.002}
      extractor / phecode-rolled,icd-pr-rolled:
        none: {micro_auroc: 0.952 ± 0.001, macro_auroc: 0.879 ± 0.003}
