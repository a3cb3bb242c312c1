"""All that travels with a model: configs, models, kernels and pipelines.

These files are copied into every saved model, so they import only torch, numpy, transformers, huggingface_hub
and each other, always as `from .sibling import name`.
"""
