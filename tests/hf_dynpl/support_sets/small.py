"""Small random support-set models, and a dataset on which a support set helps."""

import csv
import random

import datasets
import numpy as np
import torch
from transformers import BertConfig, ModernBertConfig

from hf_dynpl import SupportSetConfig, SupportSetModel
from hf_dynpl.evaluation.examples import Examples, Tokens

LABELS, WORDS, WINDOW, PAD, CLS, SEP = 12, 40, 16, 0, 2, 3
CODES = [f"c{index}" for index in range(LABELS)]
SHAPE = {"vocab_size": WORDS, "hidden_size": 24, "intermediate_size": 32, "num_attention_heads": 2, "pad_token_id": PAD}
SPECIAL = {"bos_token_id": CLS, "cls_token_id": CLS, "eos_token_id": SEP, "sep_token_id": SEP}
ENCODERS = {
    "bert": lambda: BertConfig(**SHAPE, num_hidden_layers=1, max_position_embeddings=WINDOW),
    "modernbert": lambda: ModernBertConfig(**SHAPE, **SPECIAL, num_hidden_layers=2, local_attention=8),
}
# All that the default recipe adds to the paper's architectures.
EXTRAS = {"pooling": "mean", "label_attention": True, "state_scale": 0.5, "pair_rank": 4, "reads_ruled_out": True}


def make_config(architecture="pooled-attention", encoder="bert", **settings):
    fields = {"window_size": WINDOW, "window_prefix": [CLS], "window_suffix": [SEP], "problem_codes": CODES}
    return SupportSetConfig(architecture=architecture, encoder_config=ENCODERS[encoder](), **fields | settings)


def make_model(*arguments, **settings):
    """Its weights are large enough for every input to matter."""
    torch.manual_seed(0)
    model = SupportSetModel(make_config(*arguments, **settings)).eval()
    for parameter in model.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    return model


def notes(*lengths):
    rng = np.random.default_rng(0)
    return [rng.integers(SEP + 1, WORDS, length) for length in lengths]


def masks(*sets):
    return torch.tensor([[index in codes for index in range(LABELS)] for codes in sets])


def make_examples(rows=60, seed=0, prior=False):
    """Rows whose codes are independent of each other and of the text."""
    rng = np.random.default_rng(seed)
    names = ["codes", *["prior_codes"] * prior]
    columns = {name: [[code for code in CODES if rng.random() < 0.3] for _ in range(rows)] for name in names}
    columns |= {"patient_id": [f"p{row // 2}" for row in range(rows)]}
    columns |= {"groups": [{"ward": "ab"[row % 3 == 0]} for row in range(rows)]}
    return Examples(datasets.Dataset.from_dict(columns), Tokens.collect(notes(*rng.integers(1, 40, rows))))


PHRASES = {"Kidney": "acute renal failure", "Heart": "congestive heart failure", "Lung": "right lobe pneumonia"}
# No note mentions these, and each pair always comes together.
TWINS = [("Anemia, unspecified", "Iron deficiency"), ("Gout", "High urate")]
NOTE = "Patient seen today with acute renal failure."
SECRET = "zebulon"
QUICK = {"encoder": "tiny", "num_train_epochs": 3, "per_device_train_batch_size": 16, "bf16": False}
QUICK |= {"disable_tqdm": True, "save_strategy": "no", "learning_rate": 5e-3}


def write_table(file, rows=400):
    rng = random.Random(0)
    with file.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.writer(stream)
        writer.writerow(["id", "patient_id", "text", "codes", "split"])
        for row in range(rows):
            stated = [code for code in PHRASES if rng.random() < 0.5]
            unstated = [code for pair in TWINS if rng.random() < 0.4 for code in pair]
            words = [PHRASES[code] for code in stated] + rng.choices(["patient", "seen", "today", "with", "."], k=6)
            words += [SECRET] * (row < 16)  # In sixteen notes, but of four patients.
            rng.shuffle(words)
            split = "train" if row < 0.7 * rows else "validation" if row < 0.8 * rows else "test"
            writer.writerow([row, row // 4, " ".join(words), ";".join(stated + unstated) + ";", split])
    return file
