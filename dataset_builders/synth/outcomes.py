"""Draws the four outcomes so that each follows its own logistic model and none contradicts another."""

from dataclasses import dataclass
from random import Random

from dataset_builders.synth.vocabulary import Condition, risk_models

MAX_STAYS = 8
MAX_STAYS_BEFORE_DEATH = 4  # more would not fit in the 30 days


@dataclass(frozen=True)
class Fate:
    """What follows the ICU stays of one admission. Every stay but the last bounces back."""

    risks: dict[str, float]
    stays: int
    readmitted: bool  # to an ICU in a new admission, within 30 days of the last stay
    dies_in_hospital: bool
    dies_in_30_days: bool

    def outcomes(self, stay: int) -> dict[str, bool]:
        bounceback = stay < self.stays - 1
        return {
            "bounceback": bounceback,
            "readmission_30d": bounceback or self.readmitted,
            "mortality_in_hospital": self.dies_in_hospital,
            "mortality_30d": self.dies_in_30_days,
        }


def draw_fate(rng: Random, conditions: list[Condition]) -> Fate:
    risks = {outcome: model.risk(conditions) for outcome, model in risk_models().items()}
    # One number decides both deaths: the 30-day risk is never the smaller, so the two events nest.
    frailty = rng.random()
    dies_in_hospital = frailty < risks["mortality_in_hospital"]
    dies_in_30_days = frailty < risks["mortality_30d"]
    stays = 1
    while stays < (MAX_STAYS_BEFORE_DEATH if dies_in_30_days else MAX_STAYS) and rng.random() < risks["bounceback"]:
        stays += 1
    # Only those who neither bounce back nor die here can return in a new admission, so they carry the rest of the risk.
    able_to_return = (1 - risks["bounceback"]) * (1 - risks["mortality_in_hospital"])
    returns = rng.random() * able_to_return < risks["readmission_30d"] - risks["bounceback"]
    return Fate(risks, stays, returns and not dies_in_hospital, dies_in_hospital, dies_in_30_days)


def dies_in_icu(rng: Random, conditions: list[Condition]) -> bool:
    """Decided before the outcomes, so that their weights hold among those who leave the ICU alive."""
    return rng.random() < 0.04 + 0.2 * risk_models()["mortality_30d"].risk(conditions)
