"""Training that is killed, and started again by the same command, ends as if nothing had happened."""

import json
import signal
import subprocess
import sys

import pytest

from hf_dynpl.training.folder import RunFolder
from hf_dynpl.training.run import train
from tests import toy
from tests.launching import ENVIRONMENT, ROOT, launch_pair

RUNS = {
    "gated": {"recipe": "paper", "gate_threshold": 0.8, "patience": 2, "num_train_epochs": 12, "save_steps": 5},
    "frozen": {"freeze_extractor": True, "num_train_epochs": 2},
    "support": {"model": "dual-stack", "encoder": "tiny", "num_train_epochs": 3, "save_steps": 6},
}
# For each life of a run, the function at whose nth call it is killed.
MOMENTS = {
    "gated": [
        ("hf_dynpl.training.outcome_family:train_word_vectors", 1),
        ("hf_dynpl.training.trainer:ClinicalTrainer.training_step", 8),
        ("transformers:Trainer._save_rng_state", 2),  # Half of a checkpoint is written.
        ("hf_dynpl.training.progress:Progress.save", 3),  # All of it but the mark that it is whole.
        ("hf_dynpl.training.trainer:ClinicalTrainer.evaluate", 2),
        ("hf_dynpl.training.folder:RunFolder.finish", 1),
    ],
    "frozen": [
        ("hf_dynpl.training.trainer:ClinicalTrainer.training_step", 18),
        ("hf_dynpl.training.trainer:ClinicalTrainer.training_step", 30),
    ],
    "support": [
        ("hf_dynpl.training.trainer:ClinicalTrainer.training_step", 25),
        ("transformers:Trainer._save_optimizer_and_scheduler", 2),
    ],
}
# Each life is a fork of one process that has done the imports, which would otherwise take most of the time.
LIVES = """
import itertools, json, os, pkgutil, signal, sys, traceback
from hf_dynpl.training.run import train

def doom(target, nth):
    path, _, name = target.replace(":", ".").rpartition(".")
    owner, calls = pkgutil.resolve_name(path), itertools.count(1)
    original = getattr(owner, name)
    def doomed(*args, **kwargs):
        if next(calls) == nth:
            os.kill(os.getpid(), signal.SIGKILL)
        return original(*args, **kwargs)
    setattr(owner, name, doomed)

if __name__ == "__main__":
    for options, moment in json.loads(sys.argv[1]):
        if (child := os.fork()) == 0:
            try:
                if moment:
                    doom(*moment)
                train(**options)
                os._exit(0)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


def options(name, dataset, folder):
    return toy.QUICK | RUNS[name] | {"dataset": str(dataset), "output_dir": str(folder)}


def assert_same_files(folder, expected):
    assert sorted(file.name for file in folder.iterdir()) == sorted(file.name for file in expected.iterdir())
    for file in ("model.safetensors", "config.json"):
        assert (folder / file).read_bytes() == (expected / file).read_bytes(), f"{folder.name}: {file} differs"


def test_killed_runs_resume_to_the_uninterrupted_result(toy_dataset, tmp_path):
    lives = [(options(name, toy_dataset, tmp_path / "whole" / name), None) for name in RUNS]
    lives += [(options(name, toy_dataset, tmp_path / name), when) for name in RUNS for when in [*MOMENTS[name], None]]
    done = subprocess.run(
        [sys.executable, "-c", LIVES, json.dumps(lives)], env=ENVIRONMENT, capture_output=True, text=True
    )
    assert done.stdout.split() == [str(-signal.SIGKILL if moment else 0) for _, moment in lives], done.stderr
    for name in RUNS:
        assert_same_files(tmp_path / name, tmp_path / "whole" / name)


@pytest.mark.slow
def test_a_pair_of_processes_resumes_after_one_is_killed(toy_dataset, tmp_path):
    script, flags = ROOT / "train_scripts/train.py", toy.flags(options("gated", toy_dataset, tmp_path / "model"))
    (tmp_path / "lives.py").write_text(LIVES)
    (tmp_path / "doomed.py").write_text(
        "import os, runpy, lives\n"
        "if os.environ['RANK'] == '1':\n"
        "    lives.doom('transformers:Trainer._save_rng_state', 4)\n"
        f"runpy.run_path({str(script)!r}, run_name='__main__')\n"
    )
    assert launch_pair(tmp_path / "doomed.py", *flags).returncode != 0
    resumed = launch_pair(script, *flags)
    assert "checkpoint-15" in resumed.stderr
    assert launch_pair(script, *flags, "--output-dir", tmp_path / "whole").returncode == resumed.returncode == 0
    assert_same_files(tmp_path / "model", tmp_path / "whole")


def test_an_unfinished_run_is_not_resumed_with_other_settings(toy_dataset, tmp_path, monkeypatch):
    failing = options("gated", toy_dataset, tmp_path) | {"gate_threshold": 1.1, "num_train_epochs": 1}
    failing["keep_checkpoints"] = True
    with pytest.raises(ValueError, match="gate"):
        train(**failing)
    with pytest.raises(FileExistsError, match=r"other settings \(seed\)"):
        train(**failing, seed=1)
    monkeypatch.setattr("hf_dynpl.__version__", "99")
    with pytest.raises(FileExistsError, match=r"other settings \(release of hf-dynpl\)"):
        train(**failing)
    assert train(**failing | {"gate_threshold": 0.0}, overwrite=True) == tmp_path


def test_a_finished_model_and_its_kept_checkpoints_survive_mistaken_commands(toy_dataset, tmp_path):
    run = options("frozen", toy_dataset, tmp_path) | {"freeze_extractor": False, "max_steps": 2}
    checkpoint = train(**run, keep_checkpoints=True) / "checkpoint-2"
    with pytest.raises(ValueError, match="new --output-dir"):
        train(**run | {"max_steps": 4}, resume_from_checkpoint=str(checkpoint), overwrite=True)
    assert checkpoint.exists()
    diverging = run | {"learning_rate": 1e30, "max_steps": 9}
    with pytest.raises(ValueError, match="finite"):
        train(**diverging, overwrite=True)
    with pytest.raises(FileExistsError, match="finished model"):
        train(**diverging)


def test_two_runs_cannot_share_a_folder(toy_dataset, tmp_path):
    first = RunFolder(tmp_path)
    first.claim({}, overwrite=False)
    with pytest.raises(OSError, match="Another run"):
        train(**options("frozen", toy_dataset, tmp_path), overwrite=True)
    first.release()
