import csv
import gzip
from functools import cache

import pytest

from dataset_builders.synth import GroundTruth, synthesize
from dataset_builders.synth.schemas import SCHEMAS

PATIENTS = 450


class Database:
    """A synthetic folder, read with nothing but the standard library."""

    def __init__(self, folder, schema):
        self.folder, self.schema, self.truth = folder, schema, GroundTruth(folder)
        self.table, self.notes = cache(self._table), cache(lambda: list(self.truth.notes()))

    def path(self, role):
        return self.folder / f"{SCHEMAS[self.schema].tables[role][0]}.csv.gz"

    def _table(self, role):
        with gzip.open(self.path(role), "rt", newline="") as file:
            return [{name.lower(): value for name, value in row.items()} for row in csv.DictReader(file)]


@pytest.fixture(scope="session")
def mimic3(tmp_path_factory):
    return Database(synthesize(tmp_path_factory.mktemp("mimic3"), PATIENTS), "mimic3")


@pytest.fixture(scope="session")
def mimic4(tmp_path_factory):
    return Database(synthesize(tmp_path_factory.mktemp("mimic4"), PATIENTS, "mimic4"), "mimic4")


@pytest.fixture(params=["mimic3", "mimic4"])
def database(request):
    return request.getfixturevalue(request.param)
