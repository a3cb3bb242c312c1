"""Synthetic MIMIC-III and MIMIC-IV, with no real patient in them and with the ground truth saved."""

from dataset_builders.synth.generator import synthesize
from dataset_builders.synth.reader import GroundTruth, Mention, TrueNote, locate_mentions

__all__ = ["GroundTruth", "Mention", "TrueNote", "locate_mentions", "synthesize"]
