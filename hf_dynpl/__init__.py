"""Explained predictions from clinical notes. Importing this registers the Auto classes and the pipeline tasks."""

from importlib.metadata import version

from hf_dynpl.start_up import collection_paused

with collection_paused():
    from dataset_builders import load_dataset
    from hf_dynpl.auto import pipeline
    from hf_dynpl.models.collation import DynPLCollator
    from hf_dynpl.models.configuration_baseline import BaselineConfig
    from hf_dynpl.models.configuration_dynpl import DynPLConfig
    from hf_dynpl.models.configuration_support_set import SupportSetConfig
    from hf_dynpl.models.modeling_baseline import BaselineForSequenceClassification, BaselineModel, BaselineOutput
    from hf_dynpl.models.modeling_dynpl import DynPLForSequenceClassification, DynPLModel, DynPLOutput
    from hf_dynpl.models.modeling_support_set import SupportSetModel
    from hf_dynpl.models.pipeline_diagnosis import DiagnosisPipeline
    from hf_dynpl.models.pipeline_outcomes import OutcomePipeline
    from hf_dynpl.models.pipeline_problem_list import ProblemListPipeline
    from hf_dynpl.models.support_collation import SupportSetCollator
    from hf_dynpl.models.support_fusion import EncodedNotes

__version__ = version("hf-dynpl")
__all__ = [
    "BaselineConfig",
    "BaselineForSequenceClassification",
    "BaselineModel",
    "BaselineOutput",
    "DiagnosisPipeline",
    "DynPLCollator",
    "DynPLConfig",
    "DynPLForSequenceClassification",
    "DynPLModel",
    "DynPLOutput",
    "EncodedNotes",
    "OutcomePipeline",
    "ProblemListPipeline",
    "SupportSetCollator",
    "SupportSetConfig",
    "SupportSetModel",
    "load_dataset",
    "pipeline",
]
