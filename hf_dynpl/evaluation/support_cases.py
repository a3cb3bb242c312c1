"""The cells on which diagnosis models are scored."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hf_dynpl.evaluation.examples import Examples
from hf_dynpl.models.support_collation import code_masks, label_positions

# The paper tests with five codes, over five draws.
SUPPORT_SIZE, DRAWS = 5, 5


def nested_labels(label_indices: Mapping[str, list[int]], labels: int) -> list[list[int]]:
    """For each label: itself, and those that hold all its codes or whose codes it all holds."""
    holders: dict[int, set[int]] = {}
    for indices in {tuple(indices) for indices in label_indices.values()}:
        for label in indices:
            holders[label] = holders.get(label, {*indices}) & {*indices}
    nested = [{label} for label in range(labels)]
    for label, others in holders.items():
        for other in others:
            nested[label].add(other)
            nested[other].add(label)
    return [sorted(group) for group in nested]


class Cases:
    """The rows of a split that are scored, and the support sets drawn for them.

    A draw depends on the seed, the row's number in its split and the row's labels alone, so every model with the same
    labels is scored on the same cells. A larger set holds the smaller ones.

    Args:
        config: The model's config, for its labels and task.
        support_size: By default 5 or, for readmission, all prior codes. A set always leaves one code to predict.
        min_codes: Score only the rows that have at least this many of the labels.
    """

    def __init__(
        self,
        config: Any,
        examples: Examples,
        *,
        support_size: int | None = None,
        min_codes: int = 0,
        draws: int = DRAWS,
        seed: int = 0,
    ) -> None:
        if min(support_size or 0, min_codes, draws - 1, seed) < 0:
            raise ValueError("The support size, least number of codes and seed must be 0 or more, and draws 1 or more.")
        self.is_diagnosis = config.task == "diagnosis"
        source = "codes" if self.is_diagnosis else "prior_codes"
        if missing := {"codes", source} - examples.columns.keys():
            raise ValueError(f"The dataset has no {' or '.join(missing)}, which a {config.task} model is scored with.")
        indices, codes = config.label_indices(), examples.columns["codes"]
        own = [label_positions(row, indices) for row in codes]
        self.rows = [row for row in range(len(own)) if codes[row] is not None and len(own[row]) >= min_codes]
        if not any(own[row] for row in self.rows):
            raise ValueError(
                f"No row has {max(min_codes, 1)} or more of the model's labels. Lower --min-codes, or name a dataset "
                "with the model's kind of codes."
            )
        self.examples = examples
        self.labels = code_masks([own[row] for row in self.rows], len(config.problem_codes))
        self.nested = nested_labels(indices, len(config.problem_codes))
        self.support_size = SUPPORT_SIZE if support_size is None and self.is_diagnosis else support_size
        self.draws = draws if self.support_size else 1  # Nothing is drawn for all codes, or for none.
        pools = [
            sorted(label_positions(examples.columns[source][row], indices), key=config.problem_codes.__getitem__)
            for row in self.rows
        ]
        # For each row and draw, the codes that may be given, in the order in which they are.
        self.orders = [
            [[pool[place] for place in rng.permutation(len(pool))] for _ in range(draws)]
            for row, pool in zip(self.rows, pools, strict=True)
            for rng in [np.random.default_rng([seed, row])]
        ]

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def lengths(self) -> np.ndarray:
        return self.examples.lengths[self.rows]

    def most(self, case: int) -> int:
        """The size of the largest set that this case can have."""
        return max(len(self.orders[case][0]) - self.is_diagnosis, 0)

    def support(self, case: int, draw: int, size: int | None) -> list[int]:
        return self.orders[case][draw][: self.most(case)][:size]

    def patients(self) -> list[str]:
        everyone = self.examples.patients()
        return [everyone[row] for row in self.rows]

    def groups(self) -> dict[str, np.ndarray]:
        return {name: values[self.rows] for name, values in self.examples.groups().items()}

    def cells(self, draw: int, size: int | None) -> np.ndarray:
        """(cases, labels): 0, 1, or NaN where the answer was given."""
        cases = range(len(self))
        return self.cells_given(cases, [self.support(case, draw, size) for case in cases])

    def cells_given(self, cases: Sequence[int], sets: Sequence[Sequence[int]]) -> np.ndarray:
        cells = self.labels[list(cases)].astype(np.float32)
        if self.is_diagnosis:
            # A code and its category give each other away.
            given = [[label for code in codes for label in self.nested[code]] for codes in sets]
            cells[code_masks(given, cells.shape[1])] = np.nan
        return cells
