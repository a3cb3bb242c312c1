# Tables 3-5 of Grundmann et al. 2022: 16 runs. docs/studies.md explains the keys.
#   hf-dynpl build mimic3 MIMIC --out admission --task admission --splits SPLITS
#   hf-dynpl build mimic3 MIMIC --out readmission --task readmission
#   hf-dynpl study train_scripts/studies/support-sets.yaml --dataset admission --dataset readmission --out support-study
title: Diagnosis prediction with support sets
datasets:
  admission: admission
  readmission: readmission

models:
  set-only:
  text-only:
  full-text-attention:
  pooled-attention:
  dual-stack:
  full-text-attention-semantic: {model: full-text-attention, set_embeddings: semantic}
  pooled-attention-semantic: {model: pooled-attention, set_embeddings: semantic}
  dual-stack-semantic: {model: dual-stack, set_embeddings: semantic}
problems: [ccs]
folds: [0]
train:
  recipe: paper

tables:
  table3:
    kind: diagnoses
    title: "Table 3: diagnosis and readmission prediction"
    note: Given codes count in no figure for the admission task, for any model.
  table4:
    kind: support-sizes
    title: "Table 4: support size and code frequency"
    note: >-
      The head, middle and tail labels each hold a third of the training cases. A larger set leaves other cells to
      score, so compare a row with text-only's of the same size.
    models: [full-text-attention, text-only]
    datasets: [admission]
  table5:
    kind: code-effects
    title: "Table 5: the most and least helpful codes"
    note: >-
      Each code is given alone, and the gain is over text-only on the same cells. A gain from few rows is mostly
      chance. The paper does not say which model this table is of, so it has that of Table 4.
    models: [full-text-attention]
    baseline: text-only
    datasets: [admission]

published:
  source: Grundmann et al. 2022
  note: >-
    They are given here as fractions, and without the paper's standard errors, whose unit it does not state. It has
    48,741 admissions in the split of van Aken et al. 2021, and 18,785 for readmission. Its encoder is PubMedBERT, and
    its semantic embeddings also read UMLS and Wikidata definitions. Its program scores given codes as negatives, and
    validates the readmission task on the test set.
  figures:
    admission:
      set-only / ccs:
        diagnoses: {macro_auroc: 0.7552, map: 0.3051}
      text-only / ccs:
        diagnoses: {macro_auroc: 0.8467, map: 0.4739}
        size 0: {head_auroc: 0.7928, middle_auroc: 0.8109, tail_auroc: 0.8573}
      full-text-attention / ccs:
        diagnoses: {macro_auroc: 0.8693, map: 0.4912}
        size 0: {head_auroc: 0.8066, middle_auroc: 0.8203, tail_auroc: 0.8641}
        size 1: {head_auroc: 0.8161, middle_auroc: 0.8319, tail_auroc: 0.8794}
        size 2: {head_auroc: 0.8208, middle_auroc: 0.8361, tail_auroc: 0.8836}
        size 3: {head_auroc: 0.8254, middle_auroc: 0.8403, tail_auroc: 0.8791}
        code-effects:
          ccs:188: 0.329
          ccs:187: 0.258
          ccs:191: 0.240
          ccs:31: 0.234
          ccs:184: 0.213
          ccs:119: -0.052
          ccs:218: -0.054
          ccs:655: -0.059
          ccs:124: -0.096
          ccs:177: -0.153
      pooled-attention / ccs:
        diagnoses: {macro_auroc: 0.8708, map: 0.4896}
        remark: &pooled >-
          The authors' released "pooled attention" configs switch on the dual stack's path, so this published figure
          may be a dual stack's.
      dual-stack / ccs:
        diagnoses: {macro_auroc: 0.8710, map: 0.4895}
      full-text-attention-semantic / ccs:
        diagnoses: {macro_auroc: 0.8724, map: 0.4966}
      pooled-attention-semantic / ccs:
        diagnoses: {macro_auroc: 0.8721, map: 0.4885}
        remark: *pooled
      dual-stack-semantic / ccs:
        diagnoses: {macro_auroc: 0.8718, map: 0.4867}
    readmission:
      set-only / ccs:
        diagnoses: {macro_auroc: 0.6666, map: 0.4433}
      text-only / ccs:
        diagnoses: {macro_auroc: 0.7998, map: 0.5932}
      full-text-attention / ccs:
        diagnoses: {macro_auroc: 0.8137, map: 0.5974}
      pooled-attention / ccs:
        diagnoses: {macro_auroc: 0.8106, map: 0.6059}
        remark: *pooled
      dual-stack / ccs:
        diagnoses: {macro_auroc: 0.8101, map: 0.6054}
      full-text-attention-semantic / ccs:
        diagnoses: {macro_auroc: 0.8103, map: 0.5961}
      pooled-attention-semantic / ccs:
        diagnoses: {macro_auroc: 0.8095, map: 0.5900}
        remark: *pooled
      dual-stack-semantic / ccs:
        diagnoses: {macro_auroc: 0.8103, map: 0.5935}
