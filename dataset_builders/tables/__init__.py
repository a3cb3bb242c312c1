"""The one reader of users' files: `open_table` finds the rows, and `cells` reads the values in them."""

from dataset_builders.tables.reader import open_table
from dataset_builders.tables.records import Record, Table

__all__ = ["Record", "Table", "open_table"]
