"""Grids of training runs, their tables, and samples for review."""
