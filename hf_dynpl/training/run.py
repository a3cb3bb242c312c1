"""A whole training run: from a built dataset to a finished model folder."""

import logging
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import asdict, fields
from functools import partial
from pathlib import Path
from typing import Any

import transformers
from transformers import set_seed

import hf_dynpl
from hf_dynpl.auto import load_model
from hf_dynpl.evaluation.examples import Examples, Tokens, tokenize_split
from hf_dynpl.evaluation.run import model_fold
from hf_dynpl.models.integrity import vocabulary_digest
from hf_dynpl.models.provenance import strictest_access
from hf_dynpl.processes import on_first_process
from hf_dynpl.training.arguments import ClinicalTrainingArguments, RunArguments, reject_unknown, require_folders
from hf_dynpl.training.baseline import BaselineFamily
from hf_dynpl.training.data import TrainingData
from hf_dynpl.training.dynpl import DynPLFamily
from hf_dynpl.training.family import Family
from hf_dynpl.training.fine_tuning import Parent
from hf_dynpl.training.folder import RunFolder
from hf_dynpl.training.launch import training_arguments
from hf_dynpl.training.shared_work import SharedWork
from hf_dynpl.training.support_set import SupportSetFamily
from hf_dynpl.training.trainer import ClinicalTrainer, GateNeverOpenedError

logger = logging.getLogger(__name__)

FAMILIES: dict[str, type[Family]] = {
    name: family for family in (DynPLFamily, BaselineFamily, SupportSetFamily) for name in family.models
}
# These may differ between a run and its resumption, since they do not change the result.
INCIDENTAL = ("dataset", "output_dir", "overwrite", "keep_checkpoints", "resume_from_checkpoint", "disable_tqdm")
# The training arguments that a model records.
RECORDED = (
    *("learning_rate", "part_learning_rates", "num_train_epochs", "max_steps", "weight_decay"),
    *("gate_threshold", "patience", "bf16", "seed"),
)


def train(
    shared_folder: Path | None = None, when_checked: Callable[[], None] = lambda: None, /, **options: Any
) -> Path:
    """Train a model and return its folder. The options are the flags of `hf-dynpl train`, with underscores.

    Runs that are given one `shared_folder`, one after another, prepare their text once. The first process calls
    `when_checked` once the options and the folder have passed their checks, and before any work.
    """
    run_names = {known.name for known in fields(RunArguments)}
    reject_unknown("option", options, [*run_names, *(known.name for known in fields(ClinicalTrainingArguments))])
    require_folders(options)
    transformers.logging.disable_progress_bar()  # Of saving and loading weights, which take no time.
    parent = Parent.load(options["init_from"]) if options.get("init_from") else None
    if parent:
        options = {"model": parent.kind, "fold": model_fold(parent.model, options["dataset"])} | options
    run = RunArguments(**{name: options[name] for name in run_names & options.keys()})
    reject_unknown("model", [run.model], list(FAMILIES))
    reject_unknown("recipe", [run.recipe], ["default", "paper"])
    refuse_inapplicable(run, options)

    settings = {name: value for name, value in (options | asdict(run)).items() if name not in INCIDENTAL}
    data = TrainingData.load(run)
    with tempfile.TemporaryDirectory() as parent_encoder:
        family = FAMILIES[run.model](parent.inherit(run, data, Path(parent_encoder)) if parent else run, data)
        family.parent, family.shared = parent, SharedWork(shared_folder)
        family.given_rate = options.get("learning_rate")
        refuse_inapplicable(family.run, options)  # A parent's encoder may rule out more.
        args = training_arguments(family.recipe(), {name: options[name] for name in options.keys() - run_names})
        settings |= {"dataset": data.manifest.fingerprint, "batch size": args.step_rows}
        settings["init_from"] = parent and parent.model.config.provenance
        settings["release of hf-dynpl"] = hf_dynpl.__version__  # Another may have another recipe.
        folder = RunFolder(args.output_dir)
        try:
            on_first_process(lambda: _claim(folder, settings, run.overwrite, _named_checkpoint(args), when_checked))
            on_first_process(lambda: _prepare(family, folder, args.seed))
            _fit(family, folder, args)
        except GateNeverOpenedError:
            if not run.keep_checkpoints:  # Resuming could only fail again.
                on_first_process(folder.clear)
            raise
        finally:
            folder.release()
    return folder.path


def refuse_inapplicable(run: RunArguments, options: dict[str, Any]) -> None:
    for name in sorted(FAMILIES[run.model].inapplicable(run)):
        if options.get(name) is not None and options[name] is not False:
            flag = f"--{name.replace('_', '-')}"
            raise ValueError(f"{flag} does not apply to --model {run.model} with these options. Leave it out.")


def _claim(
    folder: RunFolder, settings: dict[str, Any], overwrite: bool, checkpoint: str | None, then: Callable[[], None]
) -> None:
    is_new = not folder.path.exists()
    folder.claim(settings, overwrite, checkpoint)
    try:
        then()
    except (ValueError, OSError):
        if is_new:
            folder.clear()
            folder.path.rmdir()
        raise


def _named_checkpoint(args: ClinicalTrainingArguments) -> str | None:
    """The checkpoint to resume from, where it is not simply the last."""
    named = str(args.resume_from_checkpoint)
    return None if named.lower() in ("none", "true", "false") else named


def _examples(family: Family, folder: RunFolder) -> tuple[Examples, Examples]:
    train, validation = (
        Examples(family.data.splits[name], Tokens.open(folder.work / f"{name}.tokens"))
        for name in ("train", "validation")
    )
    return train, validation


def _prepare(family: Family, folder: RunFolder, seed: int) -> None:
    """Make the tokenizer, the token ids and the starting weights, once for all processes and for any resumption."""
    if folder.initial.exists():
        return
    set_seed(seed)
    tokenizer = family.make_tokenizer()
    for name in ("train", "validation"):
        tokenize = partial(tokenize_split, tokenizer, family.data.splits[name])
        family.shared.tokens([family.source, name], tokenizer, tokenize, folder.work / f"{name}.tokens")
    model = family.make_model(tokenizer, *_examples(family, folder), seed, folder.work)
    if family.parent:
        family.parent.hand_over(model)
    # Checkpoints can be evaluated too, and must be in their own fold.
    model.config.provenance |= {"fold": family.run.fold, "fingerprint": family.data.manifest.fingerprint}
    model.config.provenance["data_access"] = family.data.manifest.access  # Cards and pages must tell generated notes.
    model.config.digests["vocabulary"] = vocabulary_digest(tokenizer.backend_tokenizer)
    _save(model, tokenizer, folder.work / "draft").rename(folder.initial)


def _fit(family: Family, folder: RunFolder, args: ClinicalTrainingArguments) -> None:
    if not folder.initial.exists():
        raise FileNotFoundError(f"This process cannot see {folder.path}. Every machine must share the output folder.")
    model, tokenizer = load_model(folder.initial)
    train, validation = _examples(family, folder)
    for index, stage in enumerate(family.stages(model, args)):
        stage.output_dir = str(folder.stage(index, is_last=stage is args))
        trainer = ClinicalTrainer(
            model=model,
            args=stage,
            train_dataset=train,
            eval_dataset=validation,
            data_collator=family.collator(model, tokenizer),
            processing_class=tokenizer,
            validate=family.validate,
        )
        trainer.train((stage is args and _named_checkpoint(args)) or True)

    family.finish(model, train, validation)
    run, figures = family.run, family.validate(model, validation)
    model.config.provenance |= family.data.provenance(run) | {
        "model": run.model,
        "recipe": run.recipe,
        "training": {name: getattr(args, name) for name in RECORDED}
        | {"batch_size": args.step_rows, "processes": args.world_size},
        "validation": {name: value for name, value in figures.items() if name != "score"},
    }
    model.config.provenance["access"] = strictest_access(model.config.provenance) or "private"
    on_first_process(lambda: folder.finish(_save(model, tokenizer, folder.work / "draft"), run.keep_checkpoints))
    logger.info("Saved the model in %s.", folder.path)


def _save(model: Any, tokenizer: Any, folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
