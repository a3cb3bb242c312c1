"""The pipelines' results: dicts and lists, which a notebook and `print` show as tables."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from yaml.representer import Representer, SafeRepresenter

from .provenance import usual_rates
from .result_tables import Block, Table, as_html, as_text
from .wording import RESEARCH_NOTICE, against_usual, notices, outcome_title, percent, signed, unread_part

# A notebook keeps what it shows, so a long list shows only its start.
MOST_RESULTS = 30


class _Shown:
    """`repr` stays that of the plain value."""

    def _blocks(self) -> list[Block]:
        raise NotImplementedError

    def _render(self, render: Callable[[list[Block]], str]) -> str | None:
        try:
            return render(self._blocks())
        except (KeyError, TypeError, AttributeError):  # Its owner has changed it into something else.
            return None

    def _repr_html_(self) -> str | None:
        return self._render(as_html)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def __str__(self) -> str:
        return self._render(as_text) or repr(self)


class Result(_Shown, dict):
    """One note's risks and problems. A pickle or a copy of it is a plain dict, which opens without this code."""

    def __init__(self, values: Any = (), config: Any = None) -> None:
        super().__init__(values)
        self._config = config

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (), None, None, iter(self.items())

    def _blocks(self) -> list[Block]:
        rates, blocks = usual_rates(self._config.provenance), list[Block]()
        titles = {name: outcome_title(name, self._config) for name in self["risks"]}
        if titles:
            rows = [[titles[n], percent(risk), against_usual(risk, rates.get(n))] for n, risk in self["risks"].items()]
            blocks.append(Table(["Outcome", "Risk", "Against the training cohort" * bool(rates)], rows, range(1, 2)))
        if "problems" in self:
            rows = [
                [
                    problem["name"],
                    percent(problem["probability"]),
                    *(signed(problem["contribution"][name]) for name in titles),
                    "; ".join(span["text"] for span in problem["evidence"]),
                ]
                for problem in self["problems"]
            ]
            heads = ["Problem", "Probability", *titles.values(), "Evidence"]
            blocks.append(Table(heads, rows, range(1, len(heads) - 1)) if rows else "No problem is listed.")
            if rows and titles:
                blocks.append("Under an outcome: the log-odds that a problem adds. Problems not listed add too.")
        if self.get("evidence"):
            rows = [[span["text"], percent(span["score"])] for span in self["evidence"]]
            blocks.append(Table(["Phrase", "Attention"], rows, range(1, 2)))
        if self.get("ignored_codes"):
            blocks.append("Codes that the model does not know: " + "; ".join(self["ignored_codes"]))
        return [*blocks, *filter(None, [unread_part(self)]), " ".join(notices(self._config))]


class Differential(_Shown, list):
    """Diagnoses, the likeliest first. `truncated` says whether the end of the note went unread."""

    truncated = False
    notices: Sequence[str] = (RESEARCH_NOTICE,)

    def record(self) -> dict[str, Any]:
        return {"diagnoses": list(self), "truncated": self.truncated}

    def _blocks(self) -> list[Block]:
        rows = [[item["name"], item["code"], percent(item["probability"])] for item in self]
        table = Table(["Diagnosis", "Code", "Probability"], rows, range(2, 3))
        return [table, *filter(None, [unread_part(self)]), " ".join(self.notices)]


class ResultList(_Shown, list):
    """Several notes' results, shown a line each. A pickle or a copy of it is a plain list."""

    def __init__(self, results: Iterable[Any] = (), config: Any = None) -> None:
        super().__init__(results)
        self._config = config

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (), None, iter(self)

    def _blocks(self) -> list[Block]:
        outcomes, rows = getattr(self._config, "outcomes", []), []
        for index, result in enumerate(self[:MOST_RESULTS]):
            items = result.get("problems", []) if isinstance(result, dict) else result
            first = "; ".join(f"{item['name']} ({percent(item['probability'])})" for item in items[:2])
            risks = (percent(result["risks"][name]) for name in outcomes)
            rows.append([str(index), *risks, first, "truncated" * bool(unread_part(result))])
        titles = (outcome_title(name, self._config) for name in outcomes)
        heads = ["Note", *titles, "Listed first" * any(row[-2] for row in rows), ""]
        count = f"{len(rows)} of {len(self)} results. Index the list to see one in full."
        return [Table(heads, rows, range(len(outcomes) + 1)), count, " ".join(notices(self._config))]


# YAML goes by the exact type, and would refuse these or tag them as Python objects.
for _representer in (SafeRepresenter, Representer):
    _representer.add_representer(Result, SafeRepresenter.represent_dict)
    _representer.add_representer(Differential, SafeRepresenter.represent_list)
    _representer.add_representer(ResultList, SafeRepresenter.represent_list)
