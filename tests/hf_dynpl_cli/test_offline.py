"""With local inputs, no command opens a connection, or leaves anything in the home or temporary folder."""

import json
import subprocess
import sys

from tests import toy
from tests.launching import ENVIRONMENT

# The hook refuses the call as well as recording it, so nothing leaves the machine even if the test fails.
GUARDED = """
import json, sys
attempts = []

def guard(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        attempts.append(f"{event} {arguments}")
        raise ConnectionRefusedError(event)

sys.addaudithook(guard)
from hf_dynpl_cli.main import app
for arguments in json.loads(sys.argv[1]):
    app(arguments, standalone_mode=False)
sys.exit(f"Tried the network: {attempts}" if attempts else 0)
"""


def test_build_train_evaluate_and_predict_stay_on_this_machine(tmp_path):
    table, home = toy.write_table(tmp_path / "toy.csv"), tmp_path / "home"
    home.mkdir()
    commands = [
        ["synth", "raw", "--patients=30"],
        ["build", "mimic3", "raw", "--out=icu"],
        ["build", "table", str(table), "--out=data", "--outcome-columns=died"],
    ]
    for model, extra in (("dynpl", []), ("pooled-attention", ["--encoder=tiny"])):
        commands += [
            ["train", f"--model={model}", "--dataset=data", f"--output-dir={model}", "--max-steps=2", *extra],
            ["evaluate", model, "--dataset=data"],
            ["predict", model, "data", f"--out={model}.jsonl"],
        ]
    environment = {name: value for name, value in ENVIRONMENT.items() if not name.startswith(("HF_", "XDG_"))}
    environment |= {"HOME": str(home), "TMPDIR": str(home)}
    command = [sys.executable, "-c", GUARDED, json.dumps(commands)]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "diagnoses" in (tmp_path / "pooled-attention.jsonl").read_text()
    assert [file for file in home.rglob("*") if file.is_file()] == []
