"""Generates the code tables that ship in dataset_builders/codes/data."""
