"""The largest inputs of a model. This code travels without `dataset_builders.limits`, which repeats two."""

NOTE_CHARACTERS = 16_000_000
LABELS = 250_000
# Of letters and digits in a row. Evidence quotes whole words.
WORD_CHARACTERS = 100_000
