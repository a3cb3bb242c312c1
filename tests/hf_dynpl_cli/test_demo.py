import shutil

import pytest

from tests.dataset_builders.helpers import snapshot


@pytest.mark.parametrize("name", ["icu", "dynpl"])
def test_the_demo_does_not_replace_a_users_own_work(cli, toy_dataset, toy_model, tmp_path, name):
    shutil.copytree(toy_dataset if name == "icu" else toy_model, tmp_path / name)
    if name == "icu":
        (tmp_path / "synthetic-mimic").mkdir()
    before = snapshot(tmp_path)
    done = cli("demo", "--out", tmp_path)
    assert done.status == 1 and f"would replace {tmp_path / name}" in done.err
    assert snapshot(tmp_path) == before
