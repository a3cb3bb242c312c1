"""Scoring a model on a dataset: metrics and calibration."""
