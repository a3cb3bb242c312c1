"""The options of a training run, from flags, a YAML file or Python."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, NoReturn

import yaml
from transformers import HfArgumentParser, TrainingArguments
from transformers.hf_argparser import HfArg


@dataclass
class RunArguments:
    """What to train, and on what."""

    dataset: str = HfArg(help="A folder that `hf-dynpl build` wrote.")
    model: str = HfArg(
        default="dynpl",
        help="dynpl; its baselines cnn-max, conv-attn, lstm-attn and oracle; or pooled-attention, full-text-attention, "
        "dual-stack, text-only or set-only.",
    )
    recipe: Literal["default", "paper"] = HfArg(default="default", help="The best that we have, or the published one.")
    fold: int = HfArg(default=0, help="The fold, where the dataset has several.")
    outcomes: str | None = HfArg(default=None, help="Outcomes joined by commas, or `none`. By default, all.")
    problems: str | None = HfArg(default=None, help="Problem sets joined by commas. The default suits the dataset.")
    min_code_count: int | None = HfArg(default=None, help="Keep the labels with this many training cases.")
    phecode_map: str | None = HfArg(default=None, help="The phecode catalogue's CSV, for the phecode problem sets.")
    phecode_definitions: str | None = HfArg(default=None, help="The phecode catalogue's definitions, for their names.")
    min_word_patients: int = HfArg(default=5, help="Keep the words that this many training patients' notes hold.")
    word_vector_corpus: bool | None = HfArg(
        default=None, help="Learn word vectors from all notes of non-test patients. On in the paper recipe."
    )
    freeze_extractor: bool = HfArg(default=False, help="Train the extractor alone, freeze it, then fit the outcomes.")
    init_from: str | None = HfArg(default=None, help="Fine-tune this saved model. Its outcomes and codes may differ.")
    encoder: str | None = HfArg(
        default=None,
        help="A Hub name, a folder, or `tiny`, which is made on the spot. By default, PubMedBERT for the support-set "
        "models, and none for dynpl, which then has the paper's convolutions.",
    )
    set_embeddings: str | None = HfArg(
        default=None, help="`learned` (the default), or `semantic`: from the encoder's reading of each code's name."
    )
    definitions: str | None = HfArg(
        default=None, help="UMLS, OBO, Wikidata or code-to-text files, joined by commas, for semantic set embeddings."
    )
    support_size: int | None = HfArg(
        default=None, help="Train and validate with support sets of this size. By default any; in the paper recipe, 3."
    )
    support_sampling: str | None = HfArg(
        default=None, help="Draw support sets at `random` (the default), or by `inverse-frequency`."
    )
    model_config: str | None = HfArg(default=None, help='Config fields as JSON, such as {"num_filters": 128}.')
    overwrite: bool = HfArg(default=False, help="Replace a finished model, or another unfinished run.")
    keep_checkpoints: bool = HfArg(default=False, help="Keep the last checkpoints beside the finished model.")

    def config_overrides(self, config_class: type) -> dict[str, Any]:
        overrides = parse_json("--model-config", self.model_config)
        reject_unknown("field of --model-config", overrides, [known.name for known in fields(config_class)])
        return overrides


@dataclass
class ClinicalTrainingArguments(TrainingArguments):
    """`TrainingArguments`, and what `ClinicalTrainer` adds to them."""

    gate_threshold: float | None = field(
        default=None,
        metadata={"help": "Train outcomes only while the problems' validation micro AUROC is at least this."},
    )
    patience: int | None = field(
        default=None, metadata={"help": "Stop after this many validations in a row that do not improve."}
    )
    part_learning_rates: str | None = field(
        default=None, metadata={"help": 'Rates for parts of the model as JSON, such as {"outcome_layer": 1e-3}.'}
    )
    group_batches_by_length: bool = field(
        default=False, metadata={"help": "Batch notes of like length, for models that compute on padding."}
    )

    @property
    def step_rows(self) -> int:
        """The rows of one step, over all processes and accumulated batches."""
        return self.train_batch_size * self.gradient_accumulation_steps * self.world_size


def parse_json(flag: str, value: str | dict[str, Any] | None) -> dict[str, Any]:
    try:
        parsed = json.loads(value) if isinstance(value, str) else value or {}
    except json.JSONDecodeError:
        parsed = None
    if not isinstance(parsed, dict):
        raise ValueError(f'{flag} takes a JSON object, such as {{"name": 1}}, but got {value}.')
    return parsed


def split_names(value: str) -> list[str]:
    return list(dict.fromkeys(name.strip() for name in value.split(",") if name.strip()))


def require_folders(options: dict[str, Any]) -> None:
    if missing := [name for name in ("dataset", "output_dir") if not options.get(name)]:
        raise ValueError(f"--{missing[0].replace('_', '-')} is required.")


def reject_unknown(kind: str, names: Any, known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            close = known if len(known) <= 12 else get_close_matches(name, known)
            hint = f" {'Choose from' if close is known else 'Closest'}: {', '.join(close)}." if close else ""
            raise ValueError(f"Unknown {kind}: {name}.{hint}")


class _Parser(HfArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message}. See --help.")


def parse_options(argv: Sequence[str] | dict[str, Any], program: str, *extra: type) -> dict[str, Any]:
    """The options that the user gave, and no defaults: those are the recipe's to choose.

    A first argument that is a YAML file holds options too, which later flags override. `extra` are dataclasses of
    further options. A dict is read as such a file's contents.
    """
    parser = _Parser(
        [RunArguments, *extra, ClinicalTrainingArguments],
        prog=program,
        usage="%(prog)s [FILE.yaml] --model NAME --dataset DIR --output-dir DIR [options]",
        description="Train a model. Defaults come from the recipe. Every TrainingArguments flag is accepted.",
        formatter_class=argparse.HelpFormatter,
        allow_abbrev=False,
    )
    for action in parser._actions:
        action.default = argparse.SUPPRESS
        if action.dest == "resume_from_checkpoint":
            action.nargs, action.const = "?", "true"
    lists = {action.dest for action in parser._actions if action.nargs == "+"}
    flags = _flags(argv, lists) if isinstance(argv, dict) else list(argv)
    if flags and not flags[0].startswith("-"):
        flags = _flags(read_yaml(Path(flags[0])), lists) + flags[1:]
    options, rest = parser.parse_known_args(flags)
    known = [flag for action in parser._actions for flag in action.option_strings if "_" not in flag]
    reject_unknown("option", [flag.partition("=")[0] for flag in rest], known)
    return vars(options)


def read_yaml(file: Path) -> dict[str, Any]:
    try:
        options = yaml.safe_load(file.read_bytes())
    except yaml.YAMLError as error:
        raise ValueError(f"{file} is not valid YAML: {error}") from None
    if not isinstance(options, dict):
        raise ValueError(f"{file} must hold one `option: value` a line.")
    return options


def _flags(options: dict[str, Any], lists: set[str]) -> list[str]:
    flags = []
    for key, value in options.items():
        name = str(key).replace("-", "_")
        if isinstance(value, list):
            items = [str(item) for item in value]
            flags += [f"--{name}", *items] if name in lists else [f"--{name}={','.join(items)}"]
        elif value is False and name.endswith("_strategy"):  # YAML reads a bare `no` as false.
            flags.append(f"--{name}=no")
        elif value is not None:
            flags.append(f"--{name}={json.dumps(value) if isinstance(value, dict) else value}")
    return flags
