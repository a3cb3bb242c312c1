"""Training: arguments, recipes, label spaces, tokenizers, word vectors and the Trainer."""
