"""What the training run needs from a model family."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

from hf_dynpl.evaluation.examples import Examples
from hf_dynpl.training.arguments import ClinicalTrainingArguments, RunArguments
from hf_dynpl.training.data import TrainingData
from hf_dynpl.training.fine_tuning import Parent
from hf_dynpl.training.shared_work import SharedWork


class Family(ABC):
    """`make_tokenizer` and `make_model` run once, on the main process. The rest runs on every process."""

    models: ClassVar[tuple[str, ...]]  # The values of --model that this family trains.
    parent: Parent | None = None  # Its weights replace those of `make_model` wherever it has them.
    shared = SharedWork()
    given_rate: float | None = None  # The user's --learning-rate.

    def __init__(self, run: RunArguments, data: TrainingData) -> None:
        self.run, self.data = run, data
        self.source = data.manifest.fingerprint, run.fold  # Names this run's notes in `shared`.

    @classmethod
    def inapplicable(cls, run: RunArguments) -> set[str]:
        """The options that mean nothing to this run, and so are refused. By default, the support-set models' own."""
        return {"encoder", "set_embeddings", "definitions", "support_size", "support_sampling"}

    @abstractmethod
    def recipe(self) -> dict[str, Any]:
        """Defaults for the training arguments, with `batch_size` for the rows of a step over all processes."""

    @abstractmethod
    def make_tokenizer(self) -> Any: ...

    @abstractmethod
    def make_model(self, tokenizer: Any, train: Examples, validation: Examples, seed: int, scratch: Path) -> Any:
        """The model before training. `scratch` is a private folder for anything made from the notes."""

    @abstractmethod
    def collator(self, model: Any, tokenizer: Any) -> Any: ...

    @abstractmethod
    def validate(self, model: Any, examples: Examples) -> dict[str, float]:
        """Validation figures. The highest `score` marks the best weights."""

    def stages(self, model: Any, args: ClinicalTrainingArguments) -> Iterator[ClinicalTrainingArguments]:
        """The arguments of each stage of training. The model may be changed between them."""
        yield args

    def finish(self, model: Any, train: Examples, validation: Examples) -> None:  # noqa: B027
        """Fit what comes after the gradient steps."""
