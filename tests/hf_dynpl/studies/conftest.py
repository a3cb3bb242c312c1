import pytest

from hf_dynpl.training import word_vectors


@pytest.fixture(autouse=True)
def brief_word_vectors(monkeypatch):
    """A small corpus is otherwise read fifty times, which would be most of these tests' time."""
    monkeypatch.setattr(word_vectors, "MOST_EPOCHS", 1)
