"""The installed package, outside the checkout, runs the demo."""

import os
import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.launching import ROOT


def run(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    """A repository of the checkout's files, so that no build leaves anything in the checkout or finds it there."""
    folder = tmp_path / "source"
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "--message=Source"]):
        run("git", *arguments, cwd=folder)
    return folder


def assert_demo_runs(requirement, folder, own_dependencies):
    """Without `own_dependencies`, the new environment borrows this one's libraries, but not its hf-dynpl."""
    venv.create(folder / "venv")
    python = folder / "venv/bin/python"
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    extra = ["--constraint", ROOT / "constraints.txt"] if own_dependencies else ["--no-deps"]
    run(sys.executable, "-m", "pip", "--python", python, "install", *extra, requirement, env=environment)
    packages = Path(run(python, "-c", "import site; print(site.getsitepackages()[0])").strip())
    if not own_dependencies:
        (packages / "libraries.pth").write_text("\n".join(site.getsitepackages()))
    environment["HF_HUB_OFFLINE"] = "1"
    shown = run(folder / "venv/bin/hf-dynpl", "demo", "--patients=150", cwd=folder, env=environment)
    for heading in ("synthetic", "Problem list for", "Evidence", "Differential for", "After confirming"):
        assert heading in shown
    assert (folder / "hf-dynpl-demo/dynpl/modeling_dynpl.py").exists()
    where = run(python, "-c", "import hf_dynpl_cli; print(hf_dynpl_cli.__file__)", cwd=folder, env=environment)
    assert where.startswith(str(packages))


def test_a_wheel_runs_the_demo(source, tmp_path):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path / "dist", source)
    assert_demo_runs(next((tmp_path / "dist").glob("*.whl")), tmp_path, own_dependencies=False)


@pytest.mark.slow
def test_an_install_from_git_with_only_its_stated_dependencies_runs_the_demo(source, tmp_path):
    assert_demo_runs(f"git+{source.as_uri()}", tmp_path, own_dependencies=True)
