"""What happened to a synthetic patient, whichever schema it is written in. Times are days since 2100-01-01."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cache

from dataset_builders.synth.vocabulary import Condition

HOUR = 1 / 24
YEAR = 365.25
EPOCH = date(2100, 1, 1)
_CLOCK = [f" {minute // 60:02}:{minute % 60:02}:00" for minute in range(1440)]


@dataclass
class Stay:
    start: float
    end: float
    outcomes: dict[str, bool] | None = None  # None where none was drawn: a newborn, a donor, a death in the ICU


@dataclass
class Admission:
    start: float
    end: float
    conditions: list[Condition]  # the reason for admission first
    stays: list[Stay] = field(default_factory=list)
    risks: dict[str, float] = field(default_factory=dict)
    died: bool = False

    @property
    def course(self) -> str:
        """`acute`, `newborn` or `donor`."""
        return self.conditions[0].course


@dataclass
class Patient:
    sex: str
    birth: float
    family_history: list[Condition]
    admissions: list[Admission] = field(default_factory=list)
    death: float | None = None

    def age(self, time: float) -> int:
        return int((time - self.birth) / YEAR)


@cache
def calendar_day(day: int) -> str:
    return (EPOCH + timedelta(days=day)).isoformat()


def timestamp(time: float) -> str:
    """
    >>> timestamp(1.5)
    '2100-01-02 12:00:00'
    """
    day, minute = divmod(int(time * 1440 // 1), 1440)
    return calendar_day(day) + _CLOCK[minute]


def year(time: float) -> int:
    return int(timestamp(time)[:4])
