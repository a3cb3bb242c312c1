import pytest

from hf_dynpl.training import word_vectors


@pytest.fixture(autouse=True)
def brief_preparation(monkeypatch):
    """Reading a small corpus fifty times would be most of these tests' time."""
    monkeypatch.setattr(word_vectors, "MOST_EPOCHS", 1)
