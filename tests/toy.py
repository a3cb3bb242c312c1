"""A small dataset whose problems and outcomes a model learns in seconds."""

import csv
import random

PHRASES = {
    "kidney": "acute renal failure",
    "heart": "congestive heart failure",
    "lung": "right lobe pneumonia",
    "blood": "septic shock",
    "sugar": "diabetes mellitus",
    "skin": "pressure ulcer",
}
FILLER = ["patient", "seen", "today", "plan", "continue", "monitor", "family", "visited", "overnight", "stable", "bp"]
NOTE = "Patient seen today. Acute renal failure and septic shock overnight; plan continue monitor."
# Training flags that fit the toy dataset quickly and repeatably.
QUICK = {
    "num_train_epochs": 8,
    "per_device_train_batch_size": 32,
    "learning_rate": 1e-2,
    "bf16": False,
    "disable_tqdm": True,
}


def write_table(file, rows=500, seed=0):
    """`died` follows kidney and blood problems, `returned` follows the heart and is sometimes unknown."""
    rng = random.Random(seed)
    with file.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.writer(stream)
        writer.writerow(["id", "patient_id", "text", "codes", "died", "returned"])
        for row in range(rows):
            codes = [code for code in PHRASES if rng.random() < 0.35]
            parts = [PHRASES[code] for code in codes] + rng.choices(FILLER, k=rng.randint(3, 25))
            rng.shuffle(parts)
            died = rng.random() < (0.95 if {"kidney", "blood"} & set(codes) else 0.03)
            returned = "" if rng.random() < 0.3 else int(rng.random() < (0.95 if "heart" in codes else 0.03))
            writer.writerow([f"n{row}", f"p{row // 2}", " ".join(parts) + ".", ";".join(codes), int(died), returned])
    return file


def flags(options):
    return [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
