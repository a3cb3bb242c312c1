"""The `outcome-prediction` pipeline: a baseline's risks."""

from collections.abc import Iterator, Mapping
from typing import Any

import torch

from .code_lookup import CodeLookup, is_missing
from .evidence import Weigher, find_evidence
from .integrity import require_finite
from .pipeline_base import EmptyNoteError
from .pipeline_words import WordPipeline


class OutcomePipeline(WordPipeline):
    """Takes notes or, for the oracle, rows with `codes`.

    Args of a call:
        top_k: How many attended phrases `conv-attn` gives at most (default 14).
    """

    task_name = "outcome-prediction"

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        config = self.model.config
        self.list_columns = () if config.reads_text else ("codes",)
        self.lookup = CodeLookup(config)

    def _sanitize_parameters(self, **options: Any) -> tuple[dict, dict, dict]:
        kind = self.model.config.architecture
        if unknown := sorted(options.keys() - ({"top_k"} if kind == "conv-attn" else set())):
            raise ValueError(f"The option {unknown[0]} does not apply to the {kind} model. Leave it out.")
        if options.get("top_k", 0) is None:
            raise ValueError("top_k must be a whole number from 0, not None.")
        self.check_count("top_k", options.get("top_k"))
        return {}, options, {}

    def stream(self, notes: Any, **kwargs: Any) -> Iterator[Any]:
        if not self.model.config.reads_text:
            notes = ({"text": "", "codes": row.get("codes") if isinstance(row, Mapping) else None} for row in notes)
        return super().stream(notes, **kwargs)

    def preprocess(self, input_: list[Any]) -> dict[str, Any]:
        if self.model.config.reads_text:
            return super().preprocess(input_)
        problems = torch.zeros(len(input_), len(self.model.config.problem_codes))
        details: list[dict[str, Any] | ValueError] = []
        for row, marks in zip(input_, problems, strict=True):
            try:
                details.append({"ignored_codes": self._mark(row["codes"], marks)})
            except ValueError as error:
                details.append(error)
        return {"problems": problems, "details": details}

    def _mark(self, codes: Any, marks: torch.Tensor) -> list[str]:
        """Set the labels of these codes to 1, and return the codes that have none: most stays have some rare ones."""
        if is_missing(codes):
            raise ValueError("The oracle reads true codes, and no text. Give it rows with a list of `codes`.")
        marks[self.lookup.find_recorded(codes)] = 1
        return self.lookup.unknown(codes)

    def _forward(self, input_tensors: dict[str, Any], top_k: int = 14) -> dict[str, Any]:
        model, batch = self.model.eval(), dict(input_tensors)
        if not model.config.reads_text:
            features = batch["problems"].to(model.outcome_layer.center)
        else:
            notes, batch["skipped"] = self._pack(batch)
            if model.config.architecture == "conv-attn":
                features, log_mass = model.reader(notes)
                batch["evidence"] = find_evidence(Weigher(model.reader, log_mass, [[0]] * len(features)), notes, top_k)
            else:
                features = model.reader.read(notes)
        logits = model.outcome_layer(features, 0)
        require_finite(logits)
        return batch | {"risks": logits.cpu().double().sigmoid().tolist()}

    def postprocess(self, model_outputs: dict[str, Any]) -> list[dict[str, Any] | ValueError]:
        outcomes, results = self.model.config.outcomes, list[dict[str, Any] | ValueError]()
        for row, risks in enumerate(model_outputs["risks"]):
            details, named = self._details(model_outputs, row), dict(zip(outcomes, risks, strict=True))
            results.append(details if isinstance(details, ValueError) else {"risks": named, **details})
        return results

    def _details(self, batch: dict[str, Any], row: int) -> dict[str, Any] | ValueError:
        if "details" in batch:
            return batch["details"][row]
        if not len(batch["encoded"][row].token_ids):
            return EmptyNoteError()
        evidence = {"evidence": self._quotes(batch, row)[0]} if "evidence" in batch else {}
        return {"truncated": batch["skipped"][row] > 0, **evidence}


__all__ = ["OutcomePipeline"]
