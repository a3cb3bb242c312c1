"""The Trainer of every model here."""

import logging
import math
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from tqdm.contrib.logging import logging_redirect_tqdm
from transformers import PrinterCallback, ProgressCallback, Trainer, TrainerCallback
from transformers.trainer_utils import PREFIX_CHECKPOINT_DIR, IntervalStrategy, SaveStrategy

from hf_dynpl.evaluation.examples import Examples
from hf_dynpl.models.modeling_base import is_known
from hf_dynpl.training.arguments import ClinicalTrainingArguments, parse_json
from hf_dynpl.training.progress import Progress
from hf_dynpl.training.sampling import EpochSampler, SampledRows

logger = logging.getLogger(__name__)

# Written last, so a checkpoint that has it is whole.
PROGRESS_FILE = "progress.json"
BEST_WEIGHTS_FILE = "best.safetensors"
GATE_METRIC = "problems_micro_auroc"

Validate = Callable[[Any, Examples], dict[str, float]]


def checkpoints(folder: Path) -> list[Path]:
    """The checkpoint folders, whole or not, oldest first."""
    steps = {path: path.name.rpartition("-")[2] for path in folder.glob(f"{PREFIX_CHECKPOINT_DIR}-*")}
    return sorted((path for path, step in steps.items() if step.isdigit()), key=lambda path: int(steps[path]))


def last_whole_checkpoint(folder: Path) -> Path | None:
    return next((path for path in reversed(checkpoints(folder)) if (path / PROGRESS_FILE).exists()), None)


class GateNeverOpenedError(ValueError):
    """The run is over, and has no model to give."""


class _QuietProgress(ProgressCallback):
    """The bar without the stock callback's lines on standard output."""

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **kwargs: Any) -> None:
        if self.training_bar is not None and "loss" in logs:
            self.training_bar.set_postfix(loss=f"{logs['loss']:.4g}", refresh=False)


class _ValidateLastStep(TrainerCallback):
    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        control.should_evaluate |= state.global_step >= state.max_steps


class ClinicalTrainer(Trainer):
    """Adds the gate, early stopping, and a result that does not depend on how a step is divided or interrupted.

    `validate(model, examples)` gives the validation figures. Their `score` chooses the weights that training ends
    with; the gate reads their `problems_micro_auroc`.
    """

    args: ClinicalTrainingArguments
    model: Any
    optimizer: Any
    control: Any
    loss_is_scaled_for_ga = True

    def __init__(
        self, *, args: ClinicalTrainingArguments, train_dataset: Examples, validate: Validate, **kwargs: Any
    ) -> None:
        args.remove_unused_columns = False
        seed = args.seed if args.data_seed is None else args.data_seed
        self.sampler = EpochSampler(
            train_dataset.lengths, args.step_rows, seed, lambda: self.state.global_step, args.group_batches_by_length
        )
        # Counted in steps, an epoch's validation always comes before any checkpoint of the same step.
        if args.eval_strategy == IntervalStrategy.EPOCH:
            args.eval_strategy, args.eval_steps = IntervalStrategy.STEPS, self.sampler.steps
        if args.save_strategy == SaveStrategy.EPOCH:
            args.save_strategy, args.save_steps = SaveStrategy.STEPS, self.sampler.steps
        self.kept_checkpoints, args.save_total_limit = args.save_total_limit or 1, None
        super().__init__(args=args, train_dataset=SampledRows(train_dataset, seed), **kwargs)
        self.validate = validate
        self.progress = Progress(gate_open=not args.gate_threshold)
        self.best_weights: dict[str, torch.Tensor] = {}
        self.remove_callback(PrinterCallback)
        if self.pop_callback(ProgressCallback):
            self.add_callback(_QuietProgress)
        self.add_callback(_ValidateLastStep)

    def train(self, resume_from_checkpoint: Any = None, *args: Any, **kwargs: Any) -> Any:
        """Train, and leave the model with its best validated weights, computing in float32.

        `resume_from_checkpoint=True` resumes from the last whole checkpoint, if there is one.
        """
        if resume_from_checkpoint is True:
            resume_from_checkpoint = last_whole_checkpoint(Path(self.args.output_dir))
        if resume_from_checkpoint:
            if not (Path(resume_from_checkpoint) / PROGRESS_FILE).exists():
                raise FileNotFoundError(
                    f"{resume_from_checkpoint} is not a whole checkpoint. Leave --resume-from-checkpoint out to resume "
                    "from the last one that is."
                )
            logger.info("Resuming from %s.", resume_from_checkpoint)
            self.progress = Progress.load(Path(resume_from_checkpoint) / PROGRESS_FILE)
            self.best_weights = load_file(Path(resume_from_checkpoint) / BEST_WEIGHTS_FILE)
            resume_from_checkpoint = str(resume_from_checkpoint)
        with logging_redirect_tqdm([logging.getLogger("hf_dynpl")]):
            output = None if self.progress.finished else super().train(resume_from_checkpoint or None, *args, **kwargs)
        # Accelerate leaves autocast and a mark on the model. With the mark, a later Trainer would not distribute it.
        self.accelerator.unwrap_model(self.model, keep_fp32_wrapper=False)
        self.model.__dict__.pop("_is_accelerate_prepared", None)
        if not self.best_weights:
            raise GateNeverOpenedError(
                "No outcome was trained: before the last epoch, the problems' validation micro AUROC never reached "
                f"the gate's {self.args.gate_threshold}. Use --recipe default, more epochs, or a lower "
                "--gate-threshold."
            )
        self.model.load_state_dict(self.best_weights)
        return output

    def _get_train_sampler(self, train_dataset: Any = None) -> EpochSampler:
        return self.sampler

    def create_optimizer(self, model: Any = None) -> torch.optim.Optimizer:
        rates = parse_json("--part-learning-rates", self.args.part_learning_rates)
        if self.optimizer is not None or not rates:
            return super().create_optimizer(model)
        parameters, decayed = dict(self.model.named_parameters()), set(self.get_decay_parameter_names(self.model))
        if unknown := [part for part in rates if not any(f"{name}.".startswith(f"{part}.") for name in parameters)]:
            raise ValueError(f"--part-learning-rates names {unknown[0]}, which is no part of this model.")
        groups: dict[tuple[float, float], list[torch.Tensor]] = {}
        for name, parameter in parameters.items():
            if parameter.requires_grad:
                rate = next((rates[part] for part in rates if f"{name}.".startswith(f"{part}.")), None)
                key = (
                    self.args.learning_rate if rate is None else float(rate),
                    self.args.weight_decay * (name in decayed),
                )
                groups.setdefault(key, []).append(parameter)
        optimizer_class, options = self.get_optimizer_cls_and_kwargs(self.args, self.model)
        self.optimizer = optimizer_class(
            [{"params": group, "lr": rate, "weight_decay": decay} for (rate, decay), group in groups.items()], **options
        )
        return self.optimizer

    def get_batch_samples(self, epoch_iterator: Iterator, num_batches: int, device: torch.device) -> tuple[list, Any]:
        """The batches of one step, and how many labels of each kind are known in it, over all processes."""
        batches, _ = super().get_batch_samples(epoch_iterator, num_batches, device)
        if not self.progress.gate_open:
            for batch in batches:
                batch["labels"].fill_(torch.nan)
        names = [name for name in batches[0] if name.endswith("labels")]
        counts = torch.tensor([sum(int(is_known(batch[name]).sum()) for batch in batches) for name in names])
        return batches, dict(zip(names, self.accelerator.reduce(counts.to(device), "sum"), strict=True))

    def compute_loss(
        self, model: Any, inputs: dict[str, Any], return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        outputs = model(**inputs, known_counts=num_items_in_batch)
        if not math.isfinite(outputs["loss"].item()):
            raise ValueError(
                f"The loss is not a finite number at step {self.state.global_step + 1}. Lower --learning-rate."
            )
        loss = outputs["loss"] * self.args.world_size  # Processes average their gradients, and these are shares.
        return (loss, outputs) if return_outputs else loss

    def _get_grad_norm(self, model: Any, grad_norm: Any = None) -> Any:
        """Only for a step that is logged. Without clipping, the stock method goes over every gradient twice for it."""
        step = self.state.global_step + 1
        is_logged = step % max(self.state.logging_steps, 1) == 0 or step % self.sampler.steps == 0 or step == 1
        return super()._get_grad_norm(model, grad_norm) if is_logged else grad_norm

    def floating_point_ops(self, inputs: Any) -> int:
        return 0  # The stock estimate is for transformers on padded input, and walks every parameter at each step.

    def evaluate(self, eval_dataset: Any = None, ignore_keys: Any = None, metric_key_prefix: str = "eval") -> Any:
        figures = self.validate(self.model, self.eval_dataset if eval_dataset is None else eval_dataset)
        if self.is_in_train:
            self._record(figures)
        metrics = {f"{metric_key_prefix}_{name}": value for name, value in figures.items()}
        self.log(metrics)
        self.control = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def _record(self, figures: dict[str, float]) -> None:
        threshold, progress = self.args.gate_threshold, self.progress
        extractor_is_good = not threshold or figures.get(GATE_METRIC, 0) >= threshold
        is_best = progress.update(figures["score"], extractor_is_good)
        if is_best:
            weights = self.model.state_dict().items()
            self.best_weights = {name: tensor.detach().to("cpu", copy=True).contiguous() for name, tensor in weights}
        if self.args.patience and progress.stale_validations >= self.args.patience:
            self.control.should_training_stop = True
        progress.finished = self.control.should_training_stop
        if self.is_world_process_zero():
            shown = ", ".join(f"{name} {value:.3f}" for name, value in figures.items() if name != "score")
            remarks = ", best so far" * is_best + ", gate shut" * (not progress.gate_open)
            logger.info("Epoch %.3g: %s%s", self.state.epoch, shown, remarks)

    def _save_checkpoint(self, model: Any, trial: Any) -> None:
        """Older checkpoints go only once this one is whole on every process."""
        folder = Path(self.args.output_dir) / f"{PREFIX_CHECKPOINT_DIR}-{self.state.global_step}"
        (folder / PROGRESS_FILE).unlink(missing_ok=True)
        super()._save_checkpoint(model, trial)
        self.accelerator.wait_for_everyone()
        if self.args.should_save:
            save_file(self.best_weights, folder / BEST_WEIGHTS_FILE)
            self.progress.save(folder / PROGRESS_FILE)
            found = checkpoints(folder.parent)
            for old in found[: max(found.index(folder) + 1 - self.kept_checkpoints, 0)]:
                (old / PROGRESS_FILE).unlink(missing_ok=True)
                shutil.rmtree(old)
