import json
import re
import socket
import tempfile
from concurrent.futures import ThreadPoolExecutor

import datasets
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dataset_builders import iter_corpus, load_dataset, loader, read_manifest, read_titles
from dataset_builders.splits import BUCKETS, SplitRule, bucket_of
from dataset_builders.tally import ContentHash
from tests.dataset_builders.helpers import build_patients, is_private, rows_by_id, snapshot


@pytest.fixture
def stock_load(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    return lambda folder, *name: datasets.load_dataset(str(folder), *name, cache_dir=str(tmp_path / "stock"))


@pytest.fixture
def mapped(monkeypatch):
    """Treat every dataset as a large one."""
    monkeypatch.setattr(loader, "IN_MEMORY_BYTES", 0)


def as_lists(dataset):
    return {split: rows.to_list() for split, rows in dataset.items()}


@pytest.mark.parametrize("test_buckets", [1, 2])
def test_every_fold_uses_each_bucket_once_and_no_two_test_on_the_same(test_buckets):
    layout = SplitRule.by_patient(test_buckets).layout
    for number, fold in enumerate(layout):
        assert sorted(fold["train"] + fold["validation"] + fold["test"]) == list(BUCKETS)
        assert fold["test"][0] == f"bucket{2 * number}"
    assert len({bucket for fold in layout for bucket in fold["test"]}) == 5 * test_buckets


def test_buckets_are_even_and_follow_the_seed():
    first, second = ([bucket_of(str(patient), seed) for patient in range(10_000)] for seed in (0, 1))
    assert all(900 < first.count(bucket) < 1100 for bucket in BUCKETS)
    assert 800 < sum(a == b for a, b in zip(first, second, strict=True)) < 1200


def test_a_patient_is_in_one_split_whoever_else_is_in_the_table(tmp_path):
    build_patients(tmp_path / "few", 60)
    build_patients(tmp_path / "many", 200)
    for fold in range(5):
        few, many = (load_dataset(tmp_path / name, fold) for name in ("few", "many"))
        patients = {split: set(rows["patient_id"]) for split, rows in many.items()}
        assert sum(map(len, patients.values())) == 200
        assert all(set(few[split]["patient_id"]) <= patients[split] for split in few)


def test_the_stock_loader_agrees_and_is_never_stale(tmp_path, stock_load):
    for folder, word in ((tmp_path / "a/out", "old"), (tmp_path / "a/out", "new"), (tmp_path / "b/out", "own")):
        build_patients(folder, word=word)
        assert as_lists(stock_load(folder)) == as_lists(load_dataset(folder))
        assert as_lists(stock_load(folder, "fold3")) == as_lists(load_dataset(folder, 3))
        assert rows_by_id(folder)["1"]["text"] == f"{word} 0"


def test_a_split_without_patients_is_empty(tmp_path, stock_load):
    manifest = build_patients(tmp_path / "out", patients=1, seed=1)
    dataset = load_dataset(tmp_path / "out")
    assert dataset.num_rows == manifest.split_sizes() == {"train": 2, "validation": 0, "test": 0}
    assert dataset["test"].features == dataset["train"].features
    assert stock_load(tmp_path / "out").num_rows == {"train": 2}
    assert "validation or test" in manifest.remarks[-1]


def test_a_small_dataset_names_a_seed_that_fills_its_splits(tmp_path):
    manifest = build_patients(tmp_path / "out", patients=5)
    seed = re.search(r"No row fell into .* --seed (\d+)", manifest.remarks[-1])[1]
    manifest = build_patients(tmp_path / "out", patients=5, seed=int(seed))
    assert all(manifest.split_sizes().values())
    assert "under 10 rows" in manifest.remarks[-2] and "Folds with an empty split" in manifest.remarks[-1]


def test_a_large_dataset_is_mapped_privately_from_its_own_folder(tmp_path, mapped, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *args: pytest.fail("used the network"))
    out = tmp_path / "out"
    for word in ("old", "new"):
        build_patients(out, word=word)
        with ThreadPoolExecutor(4) as pool:
            loads = list(pool.map(load_dataset, [out] * 4))
        assert all(as_lists(load) == as_lists(loads[0]) for load in loads)
        assert loads[0]["train"][0]["text"].startswith(word)
        files = [file["filename"] for file in loads[0]["train"].cache_files]
        assert files and all(file.startswith(str(out)) for file in files)
        assert is_private(out)


def test_a_read_only_folder_loads(tmp_path, mapped, monkeypatch):
    def refuse(**_):
        raise PermissionError("read-only")

    build_patients(tmp_path / "out")
    before = snapshot(tmp_path)
    monkeypatch.setattr(tempfile, "mkstemp", refuse)  # a file's mode would not stop root
    assert len(rows_by_id(tmp_path / "out")) == 120
    assert snapshot(tmp_path) == before


def test_mistakes_are_named(tmp_path):
    out = tmp_path / "out"
    build_patients(out)
    assert iter_corpus(out) is None and read_titles(out) == {}
    assert str(tmp_path) not in (out / "manifest.json").read_text()
    for fold in (5, -1):
        with pytest.raises(ValueError, match=f"no fold {fold}: this dataset has folds 0 to 4"):
            load_dataset(out, fold)
    with pytest.raises(FileNotFoundError, match="not a built dataset"):
        load_dataset(tmp_path)
    (out / "data/bucket5.parquet").write_bytes(b"PAR1 and no more")
    with pytest.raises(ValueError, match=r"bucket5\.parquet is missing or damaged"):
        load_dataset(out)
    for content, message in (({"format_version": 99}, "version 99.*Upgrade"), ({"name": "app"}, "not a built dataset")):
        (out / "manifest.json").write_text(json.dumps(content))
        with pytest.raises(ValueError, match=message):
            read_manifest(out)


@given(st.lists(st.text(max_size=5), min_size=1, max_size=8), st.integers(0, 8))
def test_the_fingerprint_follows_content_and_not_batches(texts, cut):
    def digest(*tables):
        content = ContentHash()
        for table in tables:
            content.add(table)
        return content.hexdigest()

    rows = pa.table({"id": list(map(str, range(len(texts)))), "text": texts})
    assert digest(rows) == digest(rows[:cut], rows[cut:])
    assert digest(rows) != digest(rows.set_column(1, "text", [[*texts[:-1], texts[-1] + "x"]]))
    assert digest(rows) != digest(rows.set_column(0, "id", [["x"] * len(texts)]))
