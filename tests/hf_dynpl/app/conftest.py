import pytest

import hf_dynpl
from hf_dynpl.app import launch
from tests.hf_dynpl.app.serving import MARKUP, diagnosis_pipe


@pytest.fixture(scope="session")
def risk_pipe(toy_model):
    pipe = hf_dynpl.pipeline(toy_model)
    config = pipe.model.config
    config.problem_names = [MARKUP if name == "blood" else name for name in config.problem_names]
    return pipe


@pytest.fixture(scope="module")
def app(risk_pipe):
    with launch(diagnosis_pipe(), risk_pipe) as running:
        yield running


@pytest.fixture
def encodings(app):
    """Has an item for each run of the diagnosis model's encoder."""
    runs = []
    with app.service.diagnosis.model.encoder.register_forward_hook(lambda *_: runs.append(1)):
        yield runs
