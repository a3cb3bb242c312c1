"""Cohorts from MIMIC-III and MIMIC-IV. The rules are the SQL in `sql/`; the Python finds files and moves text."""
