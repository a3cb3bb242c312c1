"""From a dataset's codes to the labels that a model learns."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal

from .coverage import share
from .crosswalk import choose_versions, cross
from .names import icd_name, untitled_name
from .phecodes import WHERE_TO_GET, Phecodes, roll_phecode
from .systems import FREE, ICD_SYSTEMS, kind_of, roll, split_code
from .tables import alike_codes, ccs_category, ccs_titles, is_listed, listed_titles

# Each problem set, and the kind of code that it reads.
PROBLEM_SETS = {
    "icd-dx": "dx",
    "icd-dx-rolled": "dx",
    "icd-pr": "pr",
    "icd-pr-rolled": "pr",
    "phecode": "dx",
    "phecode-rolled": "dx",
    "ccs": "dx",
    FREE: FREE,
}
_KINDS = {"dx": "ICD diagnoses", "pr": "ICD procedures", FREE: "free labels"}


def default_problem_sets(code_systems: Sequence[str], family: Literal["problem-list", "diagnosis"]) -> list[str]:
    """The papers' choices: rolled ICD codes for a problem list, CCS categories for diagnosis prediction."""
    kinds = {ICD_SYSTEMS[system].kind if system in ICD_SYSTEMS else FREE for system in code_systems}
    if not kinds:
        raise ValueError("The dataset has no codes, so there are no problems to learn. Build it with a codes column.")
    # A diagnosis model falls back on procedures only where there is nothing else to predict.
    sets = ["ccs"] if family == "diagnosis" and "dx" in kinds else ["icd-dx-rolled", "icd-pr-rolled"]
    return [name for name in (*sets, FREE) if PROBLEM_SETS[name] in kinds]


class ProblemSets:
    """A mix of problem sets, fitted to the codes of a training split.

    Where a full set and its rolled set are mixed, a category's label always stands for the whole category.

    Args:
        names: keys of `PROBLEM_SETS`.
        code_counts: how often each code occurs in the training split.
        titles: the user's own titles, keyed like `icd9dx:4019`. They come before the published ones.
        phecode_map, phecode_definitions: the PheWAS catalogue's files. The first is needed for phecodes.
    """

    def __init__(
        self,
        names: Sequence[str],
        code_counts: Mapping[str, int],
        *,
        titles: Mapping[str, str] | None = None,
        phecode_map: Path | None = None,
        phecode_definitions: Path | None = None,
    ) -> None:
        self.names = tuple(dict.fromkeys(names))
        self._counts = dict(code_counts)
        self._titles = dict(titles or {})
        _check_fit(self.names, {kind_of(code) for code in code_counts})
        self._kinds = {PROBLEM_SETS[name] for name in self.names}
        self._versions = choose_versions(code_counts)
        uses_phecodes = any(name.startswith("phecode") for name in self.names)
        if uses_phecodes and phecode_map is None:
            raise ValueError(f"Phecodes need a map that is not packaged. {WHERE_TO_GET} and pass it as --phecode-map.")
        self._phecodes = Phecodes(phecode_map, phecode_definitions) if uses_phecodes else Phecodes()
        self._labels: dict[str, tuple[str, ...]] = {}

    def labels(self, code: str) -> tuple[str, ...]:
        """The labels of one of a dataset's codes, in all the sets. There may be none."""
        if code not in self._labels:
            found = (label for name in self.names for label in self._labels_in(name, code))
            self._labels[code] = tuple(dict.fromkeys(found))
        return self._labels[code]

    def name(self, label: str) -> str:
        """What to show for a label."""
        if split_code(label)[0] != FREE:
            return icd_name(label, self._titles, self._procedure_counts) or untitled_name(label)
        published = ccs_titles().get(label) if label.startswith("ccs:") else None
        return self._titles.get(label) or published or self._phecodes.name(label, self._phecode_counts) or label

    def code_map(self, labels: Collection[str]) -> dict[str, list[str]]:
        """For each label, every known ICD-9 and ICD-10 code that maps to it. A free label has none."""
        members: dict[str, set[str]] = {label: set() for label in labels}
        for name in self.names:
            for codes in self._alike(name, labels):
                for label in self._labels_in(name, codes[0]):
                    if label in members:
                        members[label].update(codes)
        return {label: sorted(codes) for label, codes in members.items()}

    def _alike(self, name: str, labels: Collection[str]) -> Iterator[Sequence[str]]:
        """The codes that may have one of `labels` in a set, in groups with the same labels: there are 220,000."""
        systems = [system for system, icd in ICD_SYSTEMS.items() if icd.kind == PROBLEM_SETS[name]]
        own = {*self._counts, *self._titles, *self._phecodes.by_code}
        yield from ([code] for code in own if split_code(code)[0] in systems)
        for system in systems:
            if name == "ccs":
                yield from alike_codes("ccs", system)
            elif name.startswith("phecode"):
                yield from () if system in self._phecodes.systems else alike_codes("crosswalk", system)
            else:
                if ICD_SYSTEMS[system].version != self._versions[PROBLEM_SETS[name]]:
                    yield from alike_codes("crosswalk", system)
                # A code that is not crossed over stays in its category.
                width = len(f"{system}:000")
                if starts := {label[:width] for label in labels if split_code(label)[0] == system}:
                    yield from ([code] for code in listed_titles(system) if code[:width] in starts)

    def report(self) -> list[str]:
        """Lines for the user: what was crossed over, and what could not be crossed or mapped, in the training split."""
        families = {name.removesuffix("-rolled") for name in self.names}
        lines = []
        for kind in sorted(self._kinds - {FREE}):
            counts = {code: count for code, count in self._counts.items() if kind_of(code) == kind}
            fates = {}
            if f"icd-{kind}" in families:
                version = f"ICD-{self._versions[kind]}"
                crossed = {code: self._crossed(code) for code in counts}
                fates[f"were crossed over into {version}"] = [c for c in counts if crossed[c] not in ((), (c,))]
                fates[f"have no {version} equivalent and keep their own code"] = [c for c in counts if not crossed[c]]
            for family, noun in (("ccs", "CCS category"), ("phecode", "phecode")):
                if kind == "dx" and family in families:
                    fates[f"have no {noun}"] = [code for code in counts if not self._labels_in(family, code)]
            fates["are in no published list of codes"] = [code for code in counts if not is_listed(code)]
            lines += [f"{share(codes, counts, _KINDS[kind])} {fate}." for fate, codes in fates.items() if codes]
        return lines

    def _labels_in(self, name: str, code: str) -> Sequence[str]:
        kind = kind_of(code)
        if name == FREE:
            # An ICD code that another set reads is no free label as well: that would undo the crossing.
            return [code] if kind == FREE or self.names == (FREE,) else []
        if kind != PROBLEM_SETS[name]:
            return []
        if name == "ccs":
            return [category] if (category := ccs_category(code)) else []
        if name.startswith("phecode"):
            full, rolled = self._phecodes.of(code, self._counts), roll_phecode
        else:
            full, rolled = list(self._crossed(code) or [code]), roll
        return [rolled(label) for label in full] if name.endswith("-rolled") else full

    def _crossed(self, code: str) -> tuple[str, ...]:
        return cross(code, self._versions[kind_of(code)], self._counts)

    @cached_property
    def _procedure_counts(self) -> Counter[str]:
        return self._counts_in("icd-pr")

    @cached_property
    def _phecode_counts(self) -> Counter[str]:
        return self._counts_in("phecode") if self._phecodes.by_code else Counter()

    def _counts_in(self, name: str) -> Counter[str]:
        counts: Counter[str] = Counter()
        for code, count in self._counts.items():
            counts.update(dict.fromkeys(self._labels_in(name, code), count))
        return counts


def _check_fit(names: Sequence[str], kinds: Collection[str]) -> None:
    choices = ", ".join(PROBLEM_SETS)
    if not names:
        raise ValueError(f"No problem set was named: choose from {choices}.")
    if not kinds:
        raise ValueError("The training split has no codes, so there are no problems to learn.")
    fitting = [name for name, kind in PROBLEM_SETS.items() if kind in kinds or name == FREE]
    for name in names:
        if name not in PROBLEM_SETS:
            raise ValueError(f"Unknown problem set {name!r}: choose from {choices}.")
        if name not in fitting:
            raise ValueError(
                f"The problem set {name!r} needs {_KINDS[PROBLEM_SETS[name]]}, but the training split has only "
                f"{' and '.join(_KINDS[kind] for kind in sorted(kinds))}. Choose from {', '.join(fitting)}, or "
                "build the dataset again with the right --code-system."
            )
