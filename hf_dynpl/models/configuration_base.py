"""What the configs of both model families share."""

from dataclasses import field
from typing import Any

from huggingface_hub.dataclasses import strict
from transformers import PreTrainedConfig

from .limits import LABELS

# 2 added context heads, scopes and a diagnosis model's calibration, which a reader of 1 would pass over.
FORMAT_VERSION = 2


@strict
class ClinicalConfig(PreTrainedConfig):
    """
    Args:
        format_version: The version of the saved format. A newer one than this code knows is refused.
        problem_codes: The labels that the model scores, such as `icd9dx:584`.
        problem_names: A name for each label. By default, the label itself.
        code_map: For each label, the codes that count as it, joined by spaces. A label with no entry is its own code.
        provenance: How the model was made: the dataset's source, access, fingerprint, seed and fold, and the recipe.
        digests: Of the saved `weights` and the `vocabulary`, by which loading knows those of another run.
    """

    format_version: int = FORMAT_VERSION
    problem_codes: list[str] = field(default_factory=list)
    problem_names: list[str] = field(default_factory=list)
    code_map: dict[str, str] = field(default_factory=dict)
    provenance: dict[str, Any] = field(default_factory=dict)
    digests: dict[str, str] = field(default_factory=dict)

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise ValueError(
                f"This model has format version {self.format_version}, and this hf-dynpl reads up to "
                f"{FORMAT_VERSION}. Upgrade hf-dynpl to open it."
            )
        if len(self.problem_codes) > LABELS:
            raise ValueError(
                f"A model has at most {LABELS:,} labels, and this one would have {len(self.problem_codes):,}. "
                "Raise --min-code-count, or choose fewer --problems."
            )
        self.problem_names = self.problem_names or list(self.problem_codes)
        if len(self.problem_names) != len(self.problem_codes):
            raise ValueError(
                f"Expected a name for each of the {len(self.problem_codes)} problem_codes, "
                f"but problem_names has {len(self.problem_names)}."
            )
        if len(set(self.problem_codes)) != len(self.problem_codes):
            raise ValueError("problem_codes lists a code twice.")
        self.id2label = dict(enumerate(self.classes))
        self.label2id = {label: index for index, label in enumerate(self.classes)}
        self.problem_type = "multi_label_classification"
        super().__post_init__(**kwargs)

    @property
    def classes(self) -> list[str]:
        """What the model predicts as a sequence classifier."""
        return self.problem_codes

    def label_indices(self) -> dict[str, list[int]]:
        """For each known code, the positions in `problem_codes` of the labels that it counts as."""
        indices: dict[str, list[int]] = {}
        for index, label in enumerate(self.problem_codes):
            for code in self.code_map.get(label, "").split() or [label]:
                indices.setdefault(code, []).append(index)
        return indices
