"""The config of DynPL (Lovelace et al. 2020)."""

from huggingface_hub.dataclasses import strict

from .configuration_outcomes import OutcomeConfig


@strict
class DynPLConfig(OutcomeConfig):
    """`OutcomeConfig` has the architecture's fields. With no `outcomes`, the model only extracts.

    Args:
        problem_loss_weight: The weight of the mean problem loss beside the mean outcome loss.
    """

    model_type = "dynpl"

    problem_loss_weight: float | int = 1.0


__all__ = ["DynPLConfig"]
