"""The files and folders that a page may name without making them. All are small and synthetic."""

import csv
import gzip
import re
import shutil
from functools import partial

import torch
from transformers import BertConfig, BertModel

from dataset_builders import MimicBuilder, TableBuilder, load_dataset
from dataset_builders.synth import synthesize
from hf_dynpl.training.encoders import TINY_CONFIG, tiny_tokenizer
from hf_dynpl.training.run import train
from tests import toy
from tests.dataset_builders.helpers import write_csv
from tests.launching import ROOT

# Enough for each split to have both classes of most outcomes.
PATIENTS = 150
NOTE_CHARACTERS = 60


class Stock:
    """Makes each thing once, when it is first asked for."""

    def __init__(self, folder):
        self.folder = folder

    def __getitem__(self, name):
        if not (path := self.folder / name).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            MAKERS[name](self, path)
        return path

    def provide(self, code, folder):
        """Copy into `folder` what this command or program names, and does not write itself."""
        named = set(re.findall(r"[\w./-]+", re.sub(r"--(out|output-dir|task) \S+", "", code)))
        for name in MAKERS:
            if any(f"{word}/".startswith(f"{name}/") for word in named) and not (folder / name).exists():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (shutil.copytree if self[name].is_dir() else shutil.copy)(self[name], folder / name)


def _mimic3(_, path):
    """ICU notes are cut short: reading them would be most of the tests' time."""
    file = synthesize(path, PATIENTS, "mimic3", 0) / "NOTEEVENTS.csv.gz"
    with gzip.open(file, "rt", encoding="utf-8", newline="") as stream:
        header, *rows = csv.reader(stream)
    category, text = header.index("CATEGORY"), header.index("TEXT")
    for row in rows:
        if not row[category].startswith("Discharge"):
            row[text] = row[text][-NOTE_CHARACTERS:]
    with gzip.open(file, "wt", compresslevel=1, encoding="utf-8", newline="") as stream:
        csv.writer(stream, lineterminator="\n").writerows([header, *rows])


def _mimic4(stock, path):
    """Its notes are a download of their own."""
    synthesize(path.with_name("mimic-iv"), 40, "mimic4", 0)
    path.with_name("mimic-iv-note").mkdir()
    (path.with_name("mimic-iv") / "note").rename(path.with_name("mimic-iv-note") / "note")


def _cohort(task, stock, path):
    MimicBuilder.build(path, schema="mimic3", paths=[stock["path/to/mimic-iii"]], task=task, corpus=False)


def _model(dataset, stock, path, **options):
    train(dataset=str(stock[dataset]), output_dir=str(path), **options)


def _stays(stock):
    """Each ICU stay, with its diagnoses as bare ICD-9 codes."""
    for split in load_dataset(stock["icu"]).values():
        for row in split:
            yield row | {"codes": [code.removeprefix("icd9dx:") for code in row["codes"] if code.startswith("icd9dx:")]}


def _splits(stock, path):
    path.mkdir()
    for name, split in load_dataset(stock["admission"]).items():
        write_csv(path / f"{name}.csv", [["SUBJECT_ID"], *([patient] for patient in sorted(set(split["patient_id"])))])


def _notes_table(stock, path):
    rows = [
        [row["id"], row["patient_id"], row["text"][-300:], ";".join(row["codes"]), row["outcomes"]["mortality_30d"]]
        for row in _stays(stock)
    ]
    write_csv(path, [["id", "patient_id", "text", "codes", "died"], *rows])


def _notes_folder(stock, path):
    path.mkdir()
    shutil.copy(stock["note.txt"], path / "another.txt")


def _phecode_map(stock, path):
    """Made up, since the real one is not packaged."""
    codes = sorted({code for row in _stays(stock) for code in row["codes"] if code.isdigit()})
    write_csv(path, [["ICD9", "PheCode"], *([f"{code[:3]}.{code[3:]}".rstrip("."), f"{code[:3]}.1"] for code in codes)])


def _vaers(_, path):
    path.mkdir()
    header = ["VAERS_ID", "SYMPTOM_TEXT", "SEX", "AGE_YRS", "HOSPITAL", "DIED", "ER_VISIT", "L_THREAT"]
    phrases = list(toy.PHRASES.items())
    for year in range(2001, 2006):
        reports, terms = [header], [["VAERS_ID", *(f"SYMPTOM{place}" for place in range(1, 6))]]
        for number in range(year * 100, year * 100 + 30):
            term, phrase = phrases[number % len(phrases)]
            outcomes = ["Y" * (number % period == 0) for period in (2, 3, 4, 5)]
            reports.append([number, f"Report {number}: {phrase}.", "F", "40", *outcomes])
            terms.append([number, term, "", "", "", ""])
        write_csv(path / f"{year}VAERSDATA.csv", reports)
        write_csv(path / f"{year}VAERSSYMPTOMS.csv", terms)


def _codiesp(_, path):
    for split in ("train", "dev", "test"):
        for texts in ("text_files", "text_files_en"):
            (path / split / texts).mkdir(parents=True)
            (path / split / texts / f"{split}.txt").write_text(toy.NOTE)
        (path / split / f"{split}D.tsv").write_text(f"{split}\tn17.9\n")
        (path / split / f"{split}P.tsv").write_text(f"{split}\tbw03zzz\n")


def _encoder(_, path):
    """Stands in for every pretrained encoder."""
    tokenizer = tiny_tokenizer(toy.FILLER)
    torch.manual_seed(0)
    BertModel(BertConfig(**TINY_CONFIG, vocab_size=len(tokenizer))).save_pretrained(path)
    tokenizer.save_pretrained(path)


MAKERS = {
    "path/to/mimic-iii": _mimic3,
    "path/to/mimic-iv": _mimic4,
    "path/to/mimic-iv-note": _mimic4,
    "path/to/splits": _splits,
    "path/to/vaers-zips": _vaers,
    "path/to/codiesp": _codiesp,
    "path/to/encoder": _encoder,
    "phecode_icd9_rolled.csv": _phecode_map,
    "phecode_definitions1.2.csv": lambda _, path: write_csv(path, [["phecode", "phenotype"], ["428", "Heart failure"]]),
    "note.txt": lambda _, path: path.write_text(toy.NOTE),
    "notes.csv": _notes_table,
    "more-notes": _notes_folder,
    "train_scripts": lambda _, path: shutil.copytree(ROOT / "train_scripts", path),
    "icu": partial(_cohort, "icu"),
    "admission": partial(_cohort, "admission"),
    "my-dataset": lambda stock, path: TableBuilder.build(
        path, path=stock["notes.csv"], code_system="icd9dx", outcome_columns=["died"]
    ),
    "icu-model": partial(_model, "icu", model="dynpl"),
    "conv-attn-model": partial(_model, "icu", model="conv-attn"),
    "diagnosis": partial(_model, "admission", model="pooled-attention", encoder="tiny"),
}
