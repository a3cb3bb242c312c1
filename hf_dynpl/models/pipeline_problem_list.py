"""The `problem-list` pipeline: risks, and the problems and phrases behind them."""

from typing import Any

import numpy as np

from .configuration_dynpl import check_evidence_method
from .evidence import Weigher, find_evidence
from .integrity import require_finite
from .pipeline_base import EmptyNoteError
from .pipeline_words import WordPipeline, quote
from .span_trimming import trim_spans
from .windowed_encoder import note_frame
from .word_evidence import choose_phrases, strongest_tokens


class ProblemListPipeline(WordPipeline):
    """
    Args of a call:
        top_k: How many problems to list (default 14). `None` lists all.
        outcome: List only the problems that the patient likely has, by what they add to this outcome's risk.
        max_evidence: How many phrases to give for a problem at most (default 2).
        evidence_method: `contribution` or `attention`. By default, the config's.
    """

    task_name = "problem-list"

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if any(map(len, note_frame(self.tokenizer, self.model.config))):
            raise ValueError(
                "The tokenizer puts special tokens around a note, and the model would read them as words. Give their "
                "ids as the config's window_prefix and window_suffix."
            )

    def _sanitize_parameters(self, **options: Any) -> tuple[dict, dict, dict]:
        if unknown := options.keys() - {"top_k", "outcome", "max_evidence", "evidence_method"}:
            raise TypeError(
                f"Unknown options {sorted(unknown)}. This pipeline takes top_k, outcome, max_evidence and "
                "evidence_method."
            )
        if options.get("evidence_method") is not None:
            check_evidence_method(options["evidence_method"])
        self.check_count("top_k", options.get("top_k"))
        self.check_count("max_evidence", options.get("max_evidence"))
        if options.get("max_evidence", 0) is None:
            raise ValueError("max_evidence must be a whole number from 0, not None.")
        outcomes = self.model.config.outcomes
        if options.get("outcome") not in (None, *outcomes):
            raise ValueError(
                f"Unknown outcome {options['outcome']!r}. This model has: {', '.join(outcomes) or 'none'}."
            )
        return {}, options, {}

    def _forward(
        self,
        input_tensors: dict[str, Any],
        top_k: int | None = 14,
        outcome: str | None = None,
        max_evidence: int = 2,
        evidence_method: str | None = None,
    ) -> dict[str, Any]:
        model, (notes, skipped) = self.model, self._pack(input_tensors)
        scores, log_mass = model.eval().extractor(notes)

        # In float64, so that the contributions add up to the risk that is shown.
        layer = {name: tensor.cpu().double() for name, tensor in model.outcome_layer.state_dict().items()}
        scores, weight = scores.cpu().double(), layer["weight"] * layer["scale"][:, None]
        centered, base = scores - layer["center"], layer["bias"] * layer["scale"] + layer["shift"]
        risks, probabilities = (centered @ weight.T + base).sigmoid(), scores.sigmoid()
        require_finite(scores, risks)

        if outcome is None:
            listed = scores.argsort(dim=1, descending=True, stable=True)[:, :top_k].tolist()
        else:
            order = (centered * weight[model.config.outcomes.index(outcome)]).argsort(descending=True, stable=True)
            likely = (probabilities >= model.problem_thresholds.cpu()).gather(1, order)
            listed = [row[keep][:top_k].tolist() for row, keep in zip(order, likely, strict=True)]
        by_attention = (evidence_method or model.config.evidence_method) == "attention"
        average = None if by_attention else model.outcome_layer.center
        weigh = Weigher(model.extractor, log_mass, listed, average, notes.context, notes.sharpness)
        evidence: Any = (find_evidence if model.encoder is None else strongest_tokens)(weigh, notes, max_evidence)
        if not by_attention and len(model.config.kernel_sizes) == 1:
            evidence = trim_spans(model.extractor, notes, listed, evidence)
        return {
            **input_tensors,
            "skipped": skipped,
            "listed": listed,
            "evidence": evidence,
            "max_evidence": max_evidence,
            "risks": risks.tolist(),
            "base": base.tolist(),
            "probabilities": probabilities.numpy(),
            "centered": centered.numpy(),
            "weight": weight.T.numpy(),
        }

    def postprocess(self, model_outputs: dict[str, Any]) -> list[dict[str, Any] | ValueError]:
        weight = model_outputs["weight"]
        importance = (weight / np.abs(weight).max(axis=0).clip(min=np.finfo(float).tiny)).tolist()
        return [
            self._result(model_outputs, row, importance) if len(note.token_ids) else EmptyNoteError()
            for row, note in enumerate(model_outputs["encoded"])
        ]

    def _quotes(self, batch: dict[str, Any], row: int) -> list[list[dict[str, Any]]]:
        if self.model.encoder is None:
            return super()._quotes(batch, row)
        text, note, quotes = batch["texts"][row], batch["encoded"][row], []
        for places, weights in zip(*batch["evidence"][row], strict=True):
            tokens = zip(note.offsets(places + batch["skipped"][row]), weights.tolist(), strict=True)
            phrases = choose_phrases(text, tokens, batch["max_evidence"])
            quotes.append([quote(text, first, last + 1, score) for first, last, score in phrases])
        return quotes

    def _result(self, batch: dict[str, Any], row: int, importance: list[list[float]]) -> dict[str, Any]:
        config = self.model.config
        outcomes, codes, names = config.outcomes, config.problem_codes, config.problem_names
        skipped, listed = batch["skipped"][row], batch["listed"][row]
        probabilities = batch["probabilities"][row, listed].tolist()
        contributions = (batch["centered"][row, listed, None] * batch["weight"][listed]).tolist()
        evidence = self._quotes(batch, row)
        problems = []
        for place, index in enumerate(listed):
            problems.append(
                {
                    "code": codes[index],
                    "name": names[index],
                    "probability": probabilities[place],
                    "importance": dict(zip(outcomes, importance[index], strict=True)),
                    "contribution": dict(zip(outcomes, contributions[place], strict=True)),
                    "evidence": evidence[place],
                }
            )
        return {
            "risks": dict(zip(outcomes, batch["risks"][row], strict=True)),
            "base_log_odds": dict(zip(outcomes, batch["base"], strict=True)),
            "truncated": skipped > 0,
            "problems": problems,
        }


__all__ = ["ProblemListPipeline"]
