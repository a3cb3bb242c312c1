"""A run's `TrainingArguments`: the recipe, the hardware and the user's own flags together."""

import logging
import os
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
from transformers.integrations import get_available_reporting_integrations

from hf_dynpl.models.ops import has_fast_bfloat16
from hf_dynpl.processes import join_processes, launched_processes
from hf_dynpl.training.arguments import ClinicalTrainingArguments

logger = logging.getLogger(__name__)

# The other processes wait while the first makes the tokenizer and the word vectors.
WAIT_SECONDS = 24 * 3600
# Flags whose work the run does itself, in a way that these would undo.
REFUSED = {
    "push_to_hub": "would upload the whole output folder. Upload the finished model with `hf-dynpl push`",
    "hub_token": "would be written into every checkpoint. Give it to `hf-dynpl push` or `model.push_to_hub`",
    "deepspeed": "is not supported: every process holds the whole model. Leave it out",
    "fsdp": "is not supported: every process holds the whole model. Leave it out",
    "auto_find_batch_size": "would change the recipe. Use --gradient-accumulation-steps to save memory",
    "save_only_model": "would leave checkpoints that cannot be resumed. Leave it out",
    "metric_for_best_model": "is not supported: the recipe's own score chooses the best weights. Leave it out",
}
COUNTS = ("num_train_epochs", "per_device_train_batch_size", "gradient_accumulation_steps", "eval_steps", "save_steps")
# Choices that need `metric_for_best_model`.
BY_METRIC = {"lr_scheduler_type": ("reduce_lr_on_plateau", "greedy"), "save_strategy": ("best",)}


def training_arguments(recipe: dict[str, Any], given: dict[str, Any]) -> ClinicalTrainingArguments:
    """The user's arguments over the recipe's, with the device and the precision chosen."""
    for name, reason in REFUSED.items():
        if given.get(name):
            raise ValueError(f"--{name.replace('_', '-')} {reason}.")
    for name in COUNTS:
        if given.get(name) is not None and given[name] <= 0:
            raise ValueError(f"--{name.replace('_', '-')} must be above 0, not {given[name]}.")
    for name, values in BY_METRIC.items():
        if given.get(name) in values:
            raise ValueError(f"--{name.replace('_', '-')} {given[name]} is not supported. Choose another.")
    reports = given.get("report_to") or []
    reports = {reports} if isinstance(reports, str) else set(reports)
    if absent := sorted(reports - {"none", "all", *get_available_reporting_integrations()}):
        raise ValueError(f"--report-to {absent[0]} is not installed. Install it, or leave the flag out.")
    if "num_train_epochs" in given:
        recipe.pop("max_steps", None)  # Steps would win over the epochs that were asked for.
    use_cpu = given.get("use_cpu") or not torch.cuda.is_available()
    if launched_processes() > 1:
        timeout = timedelta(seconds=given.get("ddp_timeout", WAIT_SECONDS))
        join_processes(use_cpu, backend=given.get("ddp_backend"), timeout=timeout)
    wants_fp16 = given.get("fp16") or os.environ.get("ACCELERATE_MIXED_PRECISION") == "fp16"
    parts = launched_processes() * given.get("gradient_accumulation_steps", 1)
    defaults: dict[str, Any] = {
        "per_device_train_batch_size": max(recipe.pop("batch_size") // parts, 1),
        "bf16": not wants_fp16 and has_fast_bfloat16(torch.device("cpu" if use_cpu else "cuda")),
        "dataloader_pin_memory": not use_cpu,
        "eval_strategy": "steps" if given.get("eval_steps") else "epoch",
        "save_strategy": "steps" if given.get("save_steps") else "epoch",
        "logging_steps": 50,
        "disable_tqdm": False,
        "report_to": "none",
        "ddp_find_unused_parameters": False,
    }
    fixed: dict[str, Any] = {
        "use_cpu": use_cpu,
        "output_dir": str(Path(given["output_dir"]).expanduser()),
        "load_best_model_at_end": False,  # Our Trainer always does, with any schedule of checkpoints.
    }
    args = ClinicalTrainingArguments(**defaults | recipe | given | fixed)
    if args.n_gpu > 1:
        logger.info("Training on one GPU. `accelerate launch train_scripts/train.py` uses several.")
        args._n_gpu = 1
    precision = {"bf16": "bfloat16", "fp16": "float16"}.get(args.mixed_precision, "float32")
    logger.info("Device: %s, in %s. Processes: %d.", args.device.type, precision, args.world_size)
    return args
