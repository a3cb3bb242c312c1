"""What support sets do for a model: Tables 4 and 5, Figure 4 and section 6 of Grundmann et al. 2022."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np

from hf_dynpl.evaluation.bootstrap import Draws, mean_draws
from hf_dynpl.evaluation.metrics import label_aurocs, mean_defined
from hf_dynpl.evaluation.row_metrics import mean_known, row_metrics, standard_error
from hf_dynpl.evaluation.score_tables import ScoreTables
from hf_dynpl.evaluation.scoring import Arrays
from hf_dynpl.evaluation.support_cases import SUPPORT_SIZE, Cases
from hf_dynpl.models.support_collation import code_masks

# The logits (sets, labels) for some cases, each with a support set.
Ask = Callable[[Sequence[int], Sequence[Sequence[int]]], np.ndarray]

TERTILES = ("head", "middle", "tail")
FREQUENCY_BINS, BIN_SET_SIZES = 5, (1, 3, 5)


class SupportAnalyses:
    """`probe` asks its questions of each batch while the notes are encoded, and `report` sums them up.

    Gains are measured on the same cells against `baseline`, the scores (cases, labels) of another model with no
    support. Without one, they are against this model with no support.
    """

    def __init__(self, config: Any, cases: Cases, baseline: np.ndarray | None = None) -> None:
        self.config, self.cases, self.baseline = config, cases, baseline
        counts = np.array(config.problem_counts)
        order = np.argsort(-counts, kind="stable")
        self.ranks = np.argsort(order)
        # As in the paper's Figure 1, each tertile holds a third of all training cases, so the head has few codes.
        self.tertiles = (3 * (np.cumsum(counts[order]) - counts[order]) // counts.sum())[self.ranks]
        self.bins = self.ranks * FREQUENCY_BINS // len(counts)
        self.sizes = range(min(SUPPORT_SIZE if cases.support_size is None else cases.support_size, SUPPORT_SIZE) + 1)

    def probe(self, ask: Ask, batch: list[int]) -> Arrays:
        cases = self.cases
        by_size = {f"size {n}": ask(batch, [cases.support(case, 0, n) for case in batch]) for n in self.sizes}
        baseline = by_size["size 0"] if self.baseline is None else self.baseline[batch]

        def gains(shape: tuple[int, ...], questions: dict[tuple[int, ...], list[int]]) -> np.ndarray:
            """The gain in average precision from each question, whose key is its place in the result."""
            result = np.full((len(batch), *shape), np.nan, dtype=np.float32)
            if questions:
                places, sets = np.array(list(questions)).T, list(questions.values())
                asked = [batch[place] for place in places[0]]
                cells = cases.cells_given(asked, sets)
                ours, theirs = (
                    row_metrics(cells, scores, ())["map"] for scores in (ask(asked, sets), baseline[places[0]])
                )
                result[tuple(places)] = ours - theirs
            return result

        single: dict[tuple[int, ...], list[int]] = {}
        binned: dict[tuple[int, ...], list[int]] = {}
        for place, case in enumerate(batch):
            single |= {(place, code): [code] for code in cases.orders[case][0] if cases.most(case)}
            for draw, order in enumerate(cases.orders[case]):
                bands: dict[int, list[int]] = {}
                for code, group in zip(order, self.bins[order].tolist(), strict=True):
                    bands.setdefault(group, []).append(code)
                for (group, codes), (index, size) in product(bands.items(), enumerate(BIN_SET_SIZES)):
                    if size <= min(len(codes), cases.most(case)):
                        binned[place, group, index, draw] = codes[:size]
        return {
            **by_size,
            "code_gains": gains((len(self.ranks),), single),
            "bin_gains": gains((FREQUENCY_BINS, len(BIN_SET_SIZES), len(cases.orders[0])), binned),
        }

    def report(self, scored: ScoreTables, weights: np.ndarray) -> tuple[dict[str, Any], dict[str, Draws]]:
        """The figures, and the gains in mAP by size in each draw of the patients."""
        baseline = scored["size 0"] if self.baseline is None else self.baseline
        by_size, draws = {}, {}
        for size in self.sizes:
            by_size[str(size)], gains = self._by_size(size, scored[f"size {size}"], baseline)
            draws[f"by_support_size.{size}"] = mean_draws({"map_gain": gains}, weights)
        return {
            "gains_against": "no support" if self.baseline is None else "baseline",
            "by_support_size": by_size,
            "by_support_frequency": self._by_frequency(scored["bin_gains"]),
            **self._by_code(scored["code_gains"]),
            **({} if self.cases.is_diagnosis else {"copying": self._copying(scored)}),
        }, draws

    def _by_size(self, size: int, *both: np.ndarray) -> tuple[dict[str, float | None], np.ndarray]:
        """Table 4 on the first draw, and each row's gain in average precision.

        A larger set leaves other cells to score, so only the gains compare sizes.
        """
        cells = self.cases.cells(0, size)
        aurocs, base_aurocs = (np.array(label_aurocs(cells, scores), dtype=float) for scores in both)
        precisions, base_precisions = (row_metrics(cells, scores, ())["map"] for scores in both)
        return {
            "macro_auroc": mean_known(aurocs),
            **{f"{name}_auroc": mean_known(aurocs[self.tertiles == part]) for part, name in enumerate(TERTILES)},
            "map": mean_known(precisions),
            "macro_auroc_gain": mean_known(aurocs - base_aurocs),
            "map_gain": mean_known(precisions - base_precisions),
        }, precisions - base_precisions

    def _by_frequency(self, gains: np.ndarray) -> dict[str, Any]:
        """Figure 4: the rows that have enough codes in a band of frequency are given only codes of that band."""
        table = {}
        for group, (index, size) in product(np.unique(self.bins), enumerate(BIN_SET_SIZES)):
            ranks, drawn = self.ranks[self.bins == group] + 1, gains[:, group, index]
            if rows := int((~np.isnan(drawn[:, 0])).sum()):
                means = [mean_known(draw) for draw in drawn.T]
                table[f"ranks {ranks.min()}-{ranks.max()}, size {size}"] = {
                    "first_rank": int(ranks.min()),
                    "last_rank": int(ranks.max()),
                    "size": size,
                    "rows": rows,
                    "map_gain": mean_defined(means),
                    "map_gain_se": standard_error(means),
                }
        return table

    def _by_code(self, gains: np.ndarray) -> dict[str, Any]:
        """Table 5: each code as the only support, over the rows that have it. The most helpful comes first."""
        rows = (~np.isnan(gains)).sum(axis=0)
        means = np.nansum(gains, axis=0, dtype=np.float64) / rows.clip(min=1)
        effects = {
            self.config.problem_codes[code]: {
                "name": self.config.problem_names[code],
                "rank": int(self.ranks[code]) + 1,
                "rows": int(rows[code]),
                "map_gain": float(means[code]),
            }
            for code in np.argsort(-means, kind="stable")
            if rows[code]
        }
        summary = {
            "helpful_codes": int((means > 0).sum()),
            "mean_gain": mean_known(means[means > 0]),
            "harmful_codes": int((means < 0).sum()),
            "mean_loss": mean_known(-means[means < 0]),
        }
        return {"code_effects": effects, "code_effects_summary": summary}

    def _copying(self, scored: ScoreTables) -> dict[str, Any]:
        """Section 6: prior codes that this admission lacks, yet get a probability of 0.5 or more."""
        cases = self.cases
        sets = [cases.support(case, 0, cases.support_size) for case in range(len(cases))]
        given = code_masks(sets, len(self.ranks))
        lost, supported = given & ~cases.labels, given.any(axis=1)
        copied, unprompted = ((lost & (scored[name] >= 0)).sum(axis=1) for name in ("draw 0", "size 0"))
        return {
            "rows_with_support": int(supported.sum()),
            "mean_support_size": mean_known(given.sum(axis=1)[supported]),
            "share_of_rows": mean_known(copied[supported] > 0),
            "codes_per_such_row": mean_known(copied[copied > 0]),
            "share_of_lost_codes": float(copied.sum() / lost.sum()) if lost.any() else None,
            "share_of_lost_codes_without_support": float(unprompted.sum() / lost.sum()) if lost.any() else None,
        }
