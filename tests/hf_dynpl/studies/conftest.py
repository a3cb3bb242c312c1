import pytest

from dataset_builders.codes import problem_sets
from hf_dynpl.training import word_vectors


@pytest.fixture(autouse=True)
def brief_preparation(monkeypatch):
    """Reading a small corpus fifty times, and mapping codes that no row has, would be most of these tests' time."""
    monkeypatch.setattr(word_vectors, "MOST_EPOCHS", 1)
    monkeypatch.setattr(problem_sets, "listed_titles", lambda _: {})
