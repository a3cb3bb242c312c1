"""Each outcome's problem list from one result, and the part of the risk that the list leaves unexplained."""

from dataclasses import dataclass
from typing import Any

from scipy.special import expit, logit

# The pipeline's own default.
LISTED_PROBLEMS = 14


@dataclass
class ProblemList:
    """`base`, the contributions of `listed` and `rest` add up to the log-odds of the risk."""

    outcome: str
    listed: list[int]  # Positions in the result's `problems`.
    left_out: int  # Likely problems that did not fit.
    base: float
    explained: float
    rest: float

    @property
    def base_risk(self) -> float:
        return float(expit(self.base))

    @property
    def explained_risk(self) -> float:
        return float(expit(self.base + self.explained))


def problem_lists(config: Any, result: dict[str, Any], top_k: int | None = None) -> list[ProblemList]:
    """What `pipe(note, outcome=..., top_k=top_k)` would list for each outcome, from a result with all likely problems.

    Which problems are likely does not depend on the outcome, so the note need be read only once.
    """
    problems, lists = result["problems"], []
    # The pipeline breaks ties by the labels' order.
    by_label = sorted(range(len(problems)), key=lambda place: config.problem_codes.index(problems[place]["code"]))
    for outcome, risk in result["risks"].items():
        adds = [problem["contribution"][outcome] for problem in problems]
        listed = sorted(by_label, key=adds.__getitem__, reverse=True)[: LISTED_PROBLEMS if top_k is None else top_k]
        base, explained = result["base_log_odds"][outcome], sum(adds[place] for place in listed)
        rest = float(logit(risk)) - base - explained  # Infinite where the risk was rounded to 0 or 1.
        lists.append(ProblemList(outcome, listed, len(problems) - len(listed), base, explained, rest))
    return lists
