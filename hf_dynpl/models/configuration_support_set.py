"""The config of the support-set models (Grundmann et al. 2022)."""

from dataclasses import field
from typing import Any, Literal, get_args

from huggingface_hub.dataclasses import strict

from .configuration_encoder import ClinicalEncoderConfig

Architecture = Literal["pooled-attention", "full-text-attention", "dual-stack", "text-only", "set-only"]
ARCHITECTURES = get_args(Architecture)
_CHOICES = {
    "architecture": ARCHITECTURES,
    "task": ("diagnosis", "readmission"),
    "set_embeddings": ("learned", "semantic"),
    "pooling": ("first", "mean"),
    "support_sampling": ("random", "inverse-frequency"),
}
# The paper's width, and at that width the layers, heads and width of each architecture's own transformer.
PAPER_WIDTH = 768
_STACKS = {"set-only": (2, 8, 768), "full-text-attention": (4, 2, 512)}
_READMISSION_STACKS = {"full-text-attention": (2, 8, 768)}
_SET_STACK = (1, 12, 768)


@strict
class SupportSetConfig(ClinicalEncoderConfig):
    """The defaults are the paper's architecture, reading whole notes. The base classes have the codes and encoder.

    Args:
        architecture: One of the paper's three models, or one of its two baselines.
        task: `diagnosis`: the support is part of this admission's codes. `readmission`: it is the previous one's.
        problem_counts: Each label's number of training cases. By default, 1.
        set_embeddings: `learned`, or `semantic`: made from an encoder's reading of each code's description.
        hidden_size: The width of a code's vector: the encoder's, where there is one.
        num_layers: The depth of the transformer over the codes or, for full text attention, over the note.
        num_heads: Its heads. By default the paper's number, or the next lower that divides its width.
        fusion_size: The width of full text attention's transformer. By default, the paper's share of `hidden_size`.
        pooling: A note's vector is that of its `first` token (averaged over windows), or the `mean` of all.
        label_attention: Whether each label also searches the note's tokens for itself.
        state_scale: A factor on the states that the labels search. Training chooses it to suit the encoder.
        pair_rank: The rank of a direct term from each given code to each label. 0 leaves it out.
        reads_ruled_out: Whether ruled-out codes are an input.
        dropout: Dropout outside the encoder.
        support_size: How many codes the collator draws. `None` is any number or, for readmission, all prior codes.
        support_sampling: How it draws them: at `random`, or by `inverse-frequency`.
        mask_given_labels: Whether it leaves the codes that the model is told of out of the loss.
        calibration: The scale and shift of the logits in eval mode, fitted on validation data.
        threshold: The probability with the best F1 on validation data, for all labels.
    """

    model_type = "support_set"

    architecture: str = "pooled-attention"
    task: str = "diagnosis"
    problem_counts: list[int] = field(default_factory=list)
    set_embeddings: str = "learned"
    hidden_size: int = PAPER_WIDTH
    num_layers: int | None = None
    num_heads: int | None = None
    fusion_size: int | None = None
    pooling: str = "first"
    label_attention: bool = False
    state_scale: float | int | None = None
    pair_rank: int = 0
    reads_ruled_out: bool = False
    dropout: float | int = 0.1
    support_size: int | None = None
    support_sampling: str = "random"
    mask_given_labels: bool = True
    calibration: list[float] = field(default_factory=lambda: [1.0, 0.0])
    threshold: float = 0.5

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} must be one of {', '.join(choices)}, not {getattr(self, name)!r}.")
        self.check_rates("dropout", "threshold")
        if len(self.calibration) != 2 or not self.calibration[0] > 0:
            raise ValueError(f"calibration must be a positive scale and a shift, not {self.calibration}.")
        self.problem_counts = self.problem_counts or [1] * len(self.problem_codes)
        if len(self.problem_counts) != len(self.problem_codes) or min(self.problem_counts, default=1) < 1:
            raise ValueError(f"problem_counts needs a positive count for each of the {len(self.problem_codes)} codes.")
        self.hidden_size = getattr(self.encoder_config, "hidden_size", self.hidden_size)
        self._choose_stack()
        for name, least in (("num_layers", 1), ("num_heads", 1), ("fusion_size", 1), ("pair_rank", 0)):
            if getattr(self, name) < least:
                raise ValueError(f"{name} must be at least {least}, not {getattr(self, name)}.")
        if (self.support_size or 0) < 0:
            raise ValueError(f"The support size must be 0 or more, not {self.support_size}.")
        if self.stack_width % (self.num_heads or 1):
            raise ValueError(f"num_heads must divide the width {self.stack_width}, and {self.num_heads} does not.")

    def _choose_stack(self) -> None:
        stacks = _STACKS | (_READMISSION_STACKS if self.task == "readmission" else {})
        layers, heads, width = stacks.get(self.architecture, _SET_STACK)
        if self.num_layers is None:
            self.num_layers = layers
        if self.fusion_size is None:
            self.fusion_size = 16 * max(round(self.hidden_size * width / PAPER_WIDTH / 16), 1)
        if self.num_heads is None:
            self.num_heads = next(count for count in range(heads, 0, -1) if self.stack_width % count == 0)

    @property
    def stack_width(self) -> int:
        return (self.fusion_size or 0) if self.architecture == "full-text-attention" else self.hidden_size

    @property
    def reads_text(self) -> bool:
        return self.architecture != "set-only"

    @property
    def reads_support(self) -> bool:
        return self.architecture != "text-only"


__all__ = ["SupportSetConfig"]
