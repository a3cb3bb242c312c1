"""Where a run stands: the gate, the best validation so far, and patience."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path


@dataclass
class Progress:
    """Every process feeds this the same validation figures, and so takes the same decisions."""

    gate_open: bool = True
    outcomes_trained: bool = False
    best_score: float | None = None
    stale_validations: int = 0
    finished: bool = False

    def update(self, score: float, extractor_is_good: bool) -> bool:
        """Record a validation, and say whether its weights are the best so far.

        Weights whose outcome layer has never been trained cannot be the best, however they score.
        """
        self.outcomes_trained |= self.gate_open
        is_best = self.outcomes_trained and (self.best_score is None or score > self.best_score)
        if is_best:
            self.best_score = score
        self.gate_open = extractor_is_good
        counts_against = self.outcomes_trained and self.gate_open and not is_best
        self.stale_validations = self.stale_validations + 1 if counts_against else 0
        return is_best

    def save(self, file: Path) -> None:
        draft = file.with_suffix(".part")
        draft.write_text(json.dumps(asdict(self)))
        draft.replace(file)

    @classmethod
    def load(cls, file: Path) -> "Progress":
        return cls(**json.loads(file.read_bytes()))
