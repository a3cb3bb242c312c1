"""Explained predictions from clinical notes. Importing this registers the Auto classes and the pipeline tasks."""

from importlib.metadata import version

from dataset_builders import load_dataset
from hf_dynpl.auto import pipeline
from hf_dynpl.models.collation import DynPLCollator
from hf_dynpl.models.configuration_dynpl import DynPLConfig
from hf_dynpl.models.modeling_dynpl import DynPLForSequenceClassification, DynPLModel, DynPLOutput
from hf_dynpl.models.pipeline_problem_list import ProblemListPipeline

__version__ = version("hf-dynpl")
__all__ = [
    "DynPLCollator",
    "DynPLConfig",
    "DynPLForSequenceClassification",
    "DynPLModel",
    "DynPLOutput",
    "ProblemListPipeline",
    "load_dataset",
    "pipeline",
]
