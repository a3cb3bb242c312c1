"""An epoch of `hf-dynpl train` against its model steps alone."""

import copy
from unittest import mock

import torch

from benchmarks.speed.rows import overhead
from benchmarks.speed.timing import now, seconds
from hf_dynpl.training import run
from hf_dynpl.training.trainer import ClinicalTrainer

TARGET = 1.25
# The bare loop takes its turn after this many steps. Of a long epoch it repeats a sample, of about this many.
TURN_STEPS, MOST_REPEATED = 24, 400


class TimedTrainer(ClinicalTrainer):
    """Times its last epoch and, in turn with it, a bare loop over the same batches on a copy of the model."""

    def __init__(self, **options):
        super().__init__(**options)
        self.twin = copy.deepcopy(self.model).train()
        self.twin_parameters = [parameter for parameter in self.twin.parameters() if parameter.requires_grad]
        optimizer_class, settings = self.get_optimizer_cls_and_kwargs(self.args, self.twin)
        self.twin_optimizer = optimizer_class(self.twin_parameters, **settings | {"lr": 1e-5})

    def _run_epoch(self, *args, epoch, **kwargs):
        self.is_timed, self.batches = epoch + 1 >= self.args.num_train_epochs, []
        self.alone_seconds = self.paused_seconds = self.validation_seconds = 0.0
        self.epoch_seconds = seconds(super()._run_epoch, *args, epoch=epoch, **kwargs) - self.paused_seconds
        self._repeat_batches()

    def get_batch_samples(self, *args):
        if len(self.batches) >= TURN_STEPS:
            self.paused_seconds += seconds(self._repeat_batches)
        batches, counts = super().get_batch_samples(*args)
        self.batches += batches
        return batches, counts

    def evaluate(self, *args, **kwargs):
        start = now()
        metrics = super().evaluate(*args, **kwargs)
        self.validation_seconds += now() - start
        return metrics

    def _repeat_batches(self):
        """An earlier epoch only warms the loop up."""
        self.twin.load_state_dict(self.model.state_dict())
        sample = self.batches[:: -(-self.sampler.steps // MOST_REPEATED)] if self.is_timed else self.batches[:1]
        self.alone_seconds += sum(seconds(self._bare_step, batch) for batch in sample) * len(self.batches) / len(sample)
        self.batches = []

    def _bare_step(self, batch):
        with torch.autocast(self.args.device.type, torch.bfloat16, self.args.bf16):
            loss = self.twin(**batch).loss
        loss.backward()
        if self.args.max_grad_norm:
            torch.nn.utils.clip_grad_norm_(self.twin_parameters, self.args.max_grad_norm)
        self.twin_optimizer.step()
        self.twin_optimizer.zero_grad()


def _row(work, name, dataset, most=None):
    trainers = []

    def make_trainer(**options):
        trainers.append(TimedTrainer(**options))
        return trainers[-1]

    with mock.patch.object(run, "ClinicalTrainer", make_trainer):
        work.train(name, dataset)
    trainer = trainers[-1]
    alone, whole = trainer.alone_seconds, trainer.epoch_seconds
    given = f"{dataset}: {len(trainer.train_dataset):,} notes, {trainer.sampler.steps:,} steps"
    row = overhead(name, given, whole - trainer.validation_seconds, "its steps alone", alone, most)
    return row | {"with validation": f"{whole / alone:.2f}", "validation notes": f"{len(trainer.eval_dataset):,}"}


def epoch(work):
    """The last epoch of `hf-dynpl train`, with its batching, logging and checkpoint, against a bare loop of forward,
    backward and optimiser steps over the same batches, ready made and in the same precision. Validation
    counts only in its own column.
    """
    for dataset in (work.many_short, "many-long"):
        yield _row(work, "dynpl", dataset, TARGET)


def train(work):
    """As `epoch`, for every model. These epochs are so short that writing the checkpoint is much of them."""
    for name in work.models:
        for dataset in ("short", "long"):
            yield _row(work, name, dataset)
