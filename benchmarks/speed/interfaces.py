"""Every model through each way of calling it, on a few short notes and on long ones."""

import json
from contextlib import closing
from functools import partial
from http.client import HTTPConnection

import torch

from benchmarks.speed.notes import KINDS, write_rows
from benchmarks.speed.plain import plain_model
from benchmarks.speed.rows import overhead, speedup
from benchmarks.speed.timing import command, in_turn
from hf_dynpl import DynPLCollator, SupportSetCollator

SUPPORT = 3


def _cases(work):
    """Each model's name, a dataset's, its test rows, and those in words."""
    for name in work.models:
        for dataset in ("short", "long"):
            rows = [row | {"support": row["codes"][:SUPPORT]} for row in work.test_rows(dataset)]
            known = set(json.loads((work.model(name, dataset) / "config.json").read_bytes())["problem_codes"])
            rows = [row | {"support": [code for code in row["support"] if code in known]} for row in rows]
            yield name, dataset, rows, f"{len(rows)} {dataset} notes"


def _batches(pipe, rows, size):
    """The model's inputs, in file order."""
    config = pipe.model.config
    collate = (SupportSetCollator if config.model_type == "support_set" else DynPLCollator)(pipe.tokenizer, config)
    unread = {"labels"} if getattr(config, "architecture", None) == "oracle" else {"labels", "problem_labels"}
    batches = (collate(rows[start : start + size]) for start in range(0, len(rows), size))
    return [{name: batch[name].to(pipe.device) for name in batch.keys() - unread} for batch in batches]


@torch.inference_mode()
def _plainly(forward, batches):
    for batch in batches:
        forward(batch)


def _model_alone(pipe, batches):
    _plainly(lambda batch: pipe.model(**batch), batches)


def model(work):
    """A model's float32 forward pass, on batches of 32 short or 8 long notes in file order, padded to their longest.
    Models that take an encoder have `--encoder tiny`, here and in the tables that follow.
    """
    for name, dataset, rows, given in _cases(work):
        pipe = work.pipeline(name, dataset)
        batches, (baseline, forward) = _batches(pipe, rows, KINDS[dataset].batch), plain_model(pipe.model)
        ours, theirs = in_turn(partial(_model_alone, pipe, batches), partial(_plainly, forward, batches))
        yield speedup(name, given, ours, baseline, theirs)


def pipeline(work):
    """From raw text to results, with evidence where the model gives it, against the model on ready token ids."""
    for name, dataset, rows, given in _cases(work):
        pipe = work.pipeline(name, dataset)
        batches = _batches(pipe, rows, KINDS[dataset].batch)
        ours, theirs = in_turn(partial(pipe, rows), partial(_model_alone, pipe, batches))
        yield overhead(name, given, ours, "the model alone", theirs)


def _against_pipeline(work, verb, arguments):
    def load_and_call(name, dataset, rows):
        work.pipeline(name, dataset)(rows)

    for name, dataset, rows, given in _cases(work):
        file = write_rows(work.folder / "notes.jsonl", rows)
        run = partial(command, verb, work.model(name, dataset), *arguments(file, dataset), "--device", work.device)
        ours, theirs = in_turn(run, partial(load_and_call, name, dataset, rows))
        yield overhead(name, given, ours, "loading and calling the pipeline", theirs)


def predict(work):
    """`hf-dynpl predict` from one JSON Lines file to another, in a process that has started."""
    return _against_pipeline(work, "predict", lambda file, _: [file, "--out", work.folder / "results.jsonl"])


def evaluate(work):
    """`hf-dynpl evaluate` with 1,000 bootstrap draws and all analyses, in a process that has started."""
    draws = work.size([], ["--bootstrap", 10])
    return _against_pipeline(work, "evaluate", lambda _, dataset: ["--dataset", work.dataset(dataset), *draws])


def report(work):
    """`hf-dynpl report` from a JSON Lines file, in a process that has started."""
    return _against_pipeline(work, "report", lambda file, _: [file, "--out", work.folder / "report.html"])


def _post(connection, path, text):
    connection.request("POST", path, json.dumps({"text": text}).encode(), {"Content-Type": "application/json"})
    reply = connection.getresponse()
    body = reply.read()
    if reply.status != 200:
        raise OSError(f"The app answered {reply.status}: {body}")


def app(work):
    """One note of the median length through the app's JSON API, over loopback. The app does not serve the oracle."""
    from hf_dynpl.app import launch

    for name, dataset, rows, _ in _cases(work):
        if name == "oracle":
            continue
        pipe, text = work.pipeline(name, dataset), sorted((row["text"] for row in rows), key=len)[len(rows) // 2]
        with launch(pipe) as server, closing(HTTPConnection("127.0.0.1", server.port)) as connection:
            ours, theirs = in_turn(partial(_post, connection, f"/api/{pipe.task_name}", text), partial(pipe, text))
        yield overhead(name, f"a {dataset} note", ours, "the pipeline alone", theirs)
