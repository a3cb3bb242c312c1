"""A whole training run: from a built dataset to a finished model folder."""

import logging
import os
import shutil
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import set_seed

from hf_dynpl.auto import load_model
from hf_dynpl.evaluation.examples import Examples, Tokens, tokenize_split
from hf_dynpl.models.ops import has_fast_bfloat16
from hf_dynpl.training.arguments import ClinicalTrainingArguments, RunArguments, reject_unknown
from hf_dynpl.training.data import TrainingData
from hf_dynpl.training.dynpl import DynPLFamily
from hf_dynpl.training.family import Family
from hf_dynpl.training.folder import RunFolder
from hf_dynpl.training.support_set import SupportSetFamily
from hf_dynpl.training.trainer import ClinicalTrainer, last_whole_checkpoint

logger = logging.getLogger(__name__)

FAMILIES: dict[str, type[Family]] = {
    name: family for family in (DynPLFamily, SupportSetFamily) for name in family.models
}
# These may differ between a run and its resumption, since they do not change the result.
INCIDENTAL = ("dataset", "output_dir", "overwrite", "keep_checkpoints", "resume_from_checkpoint", "disable_tqdm")
# The training arguments that a model records.
RECORDED = (
    *("learning_rate", "part_learning_rates", "num_train_epochs", "max_steps", "weight_decay"),
    *("gate_threshold", "patience", "bf16", "seed"),
)


def train(**options: Any) -> Path:
    """Train a model and return its folder. The options are the flags of `hf-dynpl train`, with underscores."""
    run_names = {known.name for known in fields(RunArguments)}
    reject_unknown("option", options, [*run_names, *(known.name for known in fields(ClinicalTrainingArguments))])
    if missing := [name for name in ("dataset", "output_dir") if not options.get(name)]:
        raise ValueError(f"--{missing[0].replace('_', '-')} is required.")
    run = RunArguments(**{name: options[name] for name in run_names & options.keys()})
    reject_unknown("model", [run.model], list(FAMILIES))
    reject_unknown("recipe", [run.recipe], ["default", "paper"])
    for name in sorted(FAMILIES[run.model].inapplicable(run)):
        if options.get(name) is not None and options[name] is not False:
            flag = f"--{name.replace('_', '-')}"
            raise ValueError(f"{flag} does not apply to --model {run.model} with these options. Leave it out.")
    transformers.logging.disable_progress_bar()  # Of saving and loading weights, which take no time.

    data = TrainingData.load(run)
    family = FAMILIES[run.model](run, data)
    args = _training_arguments(family.recipe(), {name: options[name] for name in options.keys() - run_names})
    folder = RunFolder(args.output_dir)
    try:
        with args.main_process_first(local=False, desc="preparation"):
            if args.process_index == 0:
                settings = {name: value for name, value in (options | asdict(run)).items() if name not in INCIDENTAL}
                folder.claim(settings | {"dataset": data.manifest.fingerprint}, run.overwrite)
                _prepare(family, folder, args.seed)
        _fit(family, folder, args)
    finally:
        folder.release()
    return folder.path


def _training_arguments(recipe: dict[str, Any], given: dict[str, Any]) -> ClinicalTrainingArguments:
    """The user's arguments over the recipe's, with the device and the precision chosen."""
    if given.get("push_to_hub"):
        raise ValueError("--push-to-hub would upload the whole output folder. Upload the finished model instead.")
    if given.get("load_best_model_at_end") or given.get("metric_for_best_model"):
        logger.info("Training always ends with the best validated weights, by the recipe's own score.")
    if "num_train_epochs" in given:
        recipe.pop("max_steps", None)  # Steps would win over the epochs that were asked for.
    use_cpu = given.get("use_cpu") or not torch.cuda.is_available()
    parts = int(os.environ.get("WORLD_SIZE", 1)) * given.get("gradient_accumulation_steps", 1)
    interval = given.get("eval_steps"), given.get("save_steps")
    defaults = {
        "per_device_train_batch_size": max(recipe.pop("batch_size") // parts, 1),
        "bf16": not given.get("fp16") and has_fast_bfloat16(torch.device("cpu" if use_cpu else "cuda")),
        "dataloader_pin_memory": not use_cpu,
        "eval_strategy": "steps" if interval[0] else "epoch",
        "save_strategy": "steps" if interval[1] else "epoch",
        "logging_steps": 50,
        "disable_tqdm": False,
        "report_to": "none",
        "ddp_find_unused_parameters": False,
        "ddp_timeout": 24 * 3600,  # The other processes wait while the first learns the word vectors.
    }
    fixed = {
        "use_cpu": use_cpu,
        "output_dir": str(Path(given["output_dir"]).expanduser()),
        "load_best_model_at_end": False,
        "metric_for_best_model": None,
    }
    args = ClinicalTrainingArguments(**defaults | recipe | given | fixed)
    if args.n_gpu > 1:
        logger.info("Training on one GPU. `accelerate launch train_scripts/train.py` uses several.")
        args._n_gpu = 1
    logger.info(
        "Device: %s, in %s.", args.device.type, "bfloat16" if args.bf16 else "float16" if args.fp16 else "float32"
    )
    return args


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
        tokenize_split(tokenizer, family.data.splits[name], folder.work / f"{name}.tokens")
    model = family.make_model(tokenizer, *_examples(family, folder), seed, folder.work)
    _save(model, tokenizer, folder.work / "draft").rename(folder.initial)


def _fit(family: Family, folder: RunFolder, args: ClinicalTrainingArguments) -> None:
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
        trainer.train(last_whole_checkpoint(Path(stage.output_dir)))
        # From here on the model computes in float32, as it will for its users.
        trainer.accelerator.unwrap_model(model, keep_fp32_wrapper=False)

    family.finish(model, train, validation)
    run, figures = family.run, family.validate(model, validation)
    model.config.provenance |= family.data.provenance(run) | {
        "model": run.model,
        "recipe": run.recipe,
        "training": {name: getattr(args, name) for name in RECORDED} | {"batch_size": trainer.sampler.step_rows},
        "validation": {name: value for name, value in figures.items() if name != "score"},
    }
    if args.process_index == 0:
        folder.finish(_save(model, tokenizer, folder.work / "draft"), run.keep_checkpoints)
        logger.info("Saved the model in %s.", folder.path)
    trainer.accelerator.wait_for_everyone()


def _save(model: Any, tokenizer: Any, folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
