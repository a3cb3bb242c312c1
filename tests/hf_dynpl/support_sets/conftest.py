import pytest

import hf_dynpl
from dataset_builders import TableBuilder
from hf_dynpl.training.run import train
from tests.hf_dynpl.support_sets import small


@pytest.fixture(scope="session")
def twins_dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("twins")
    TableBuilder.build(folder / "dataset", path=small.write_table(folder / "twins.csv"))
    return folder / "dataset"


@pytest.fixture(scope="session")
def train_twins(twins_dataset, tmp_path_factory):
    def run(model, **options):
        options = {"dataset": str(twins_dataset), "output_dir": str(tmp_path_factory.mktemp(model))} | options
        return train(model=model, **small.QUICK | options)

    return run


@pytest.fixture(scope="session")
def twins_model(train_twins):
    return train_twins("pooled-attention", num_train_epochs=8)


@pytest.fixture(scope="session")
def twins_pipe(twins_model):
    return hf_dynpl.pipeline(twins_model)
