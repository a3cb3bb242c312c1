import json
import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from dataset_builders.tables.decoding import read_text
from hf_dynpl.app import launch
from hf_dynpl.app.expiring import ExpiringStore
from tests import toy
from tests.hf_dynpl.app.serving import NAMES, call, diagnosis_pipe

SECRET = "Zebulon Quist has a secret"


def encode(app, text=toy.NOTE):
    return call(app, "/api/encode", {"text": text}).json["note_id"]


def without_changes(rows):
    return [{key: row[key] for key in ("code", "name", "probability")} for row in rows]


@pytest.mark.parametrize("options", [{}, {"top_k": None, "max_evidence": 1}, {"outcome": "died", "top_k": 1}])
def test_a_problem_list_is_the_pipelines(app, risk_pipe, options):
    text = f"\N{FACE WITH MEDICAL MASK} é \ud83d\r\n{toy.NOTE}"
    assert call(app, "/api/problem-list", {"text": text, **options}).json == risk_pipe(text, **options)


def test_a_differential_is_the_pipelines(app):
    row = {"text": toy.NOTE, "support": ["gout", NAMES[1]], "ruled_out": ["c3"]}
    assert call(app, "/api/diagnosis-prediction", row).json == app.service.diagnosis(row).record()
    models = call(app, "/api/models").json
    assert models["models"]["problem-list"]["outcomes"] == ["died", "returned"]
    assert models["models"]["diagnosis-prediction"]["labels"][0] == {"code": "c0", "name": "Gout"}
    assert "research software" in models["notices"][0] and "synthetic" in models["notices"][1]
    assert "/api/what-if" in call(app, "/api/openapi.json").json["paths"]


def test_what_ifs_do_not_run_the_encoder(app, encodings):
    pipe, asked = app.service.diagnosis, {"support": ["c0", "c5"], "ruled_out": ["c3"]}
    query = {"note_id": encode(app), **asked}
    answer = call(app, "/api/what-if", query | {"before": {"support": ["c0", "c7"]}, "top_k": None}).json
    checks = call(app, "/api/check-next", query).json["checks"]
    assert len(encodings) == 1

    assert checks == pipe.check_next(pipe.encode(toy.NOTE), **asked)
    assert without_changes(answer["diagnoses"]) == pipe({"text": toy.NOTE, **asked}, top_k=None)
    was = {row["code"]: row["probability"] for row in pipe({"text": toy.NOTE, "support": ["c0", "c7"]}, top_k=None)}
    changes = {row["code"]: row["change"] for row in answer["diagnoses"]}
    assert changes.pop("c7") is None
    assert changes == {
        row["code"]: row["probability"] - was[row["code"]] for row in answer["diagnoses"] if row["code"] in was
    }
    ordered = sorted(changes, key=changes.get)
    assert (
        [row["code"] for row in answer["rose"]] == [code for code in ordered[::-1] if changes[code] > 0.001][:5] != []
    )
    assert [row["code"] for row in answer["fell"]] == [code for code in ordered if changes[code] < -0.001][:5] != []


def test_twenty_clients_at_once_each_get_their_own_answer(app, risk_pipe):
    phrases, start = list(toy.PHRASES.values()), threading.Barrier(20)
    rows = [
        {"text": f"{phrases[n % 6]} {'stable ' * n}{phrases[n // 6]}", "support": [f"c{n % 12}"]} for n in range(20)
    ]
    expected = [(risk_pipe(row["text"]), app.service.diagnosis(row), app.service.diagnosis(row)) for row in rows]
    assert all(len({json.dumps(answers[part]) for answers in expected}) == 20 for part in range(3))

    def visit(row):
        start.wait()
        query = {"note_id": encode(app, row["text"]), "support": row["support"]}
        return (
            call(app, "/api/problem-list", {"text": row["text"]}).json,
            call(app, "/api/diagnosis-prediction", row).json["diagnoses"],
            without_changes(call(app, "/api/what-if", query).json["diagnoses"]),
        )

    with ThreadPoolExecutor(20) as pool:
        assert list(pool.map(visit, rows)) == expected


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("/api/problem-list", {"note": SECRET}, 422, "text: Field required"),
        ("/api/problem-list", {"text": [SECRET]}, 422, "text: Input should be a valid string"),
        ("/api/problem-list", {SECRET: 1, "text": "a"}, 422, "A field: Extra inputs"),
        ("/api/problem-list", {"text": SECRET, "top_k": -1}, 422, "top_k"),
        ("/api/problem-list", {"text": SECRET, "outcome": "cured"}, 422, "This model has: died, returned"),
        ("/api/problem-list", {"text": " \n"}, 422, "The note is empty"),
        ("/api/problem-list", f'{{"text": "{SECRET}'.encode(), 400, "must be a JSON object"),
        ("/api/problem-list", f'{{"text": "é {SECRET}"}}'.encode("cp1252"), 400, "in UTF-8"),
        ("/api/problem-list", [SECRET], 400, "must be a JSON object"),
        ("/api/diagnosis-prediction", {"text": SECRET, "ruledout": ["c1"]}, 422, "ruledout: Extra inputs"),
        ("/api/diagnosis-prediction", {"text": SECRET, "support": ["Pnemonia"]}, 422, "Closest: c3 (Pneumonia)"),
        ("/api/diagnosis-prediction", {"text": "a", "support": [SECRET * 9]}, 422, "no code like this text"),
        ("/api/diagnosis-prediction", {"text": SECRET, "support": ["c1"], "ruled_out": ["c1"]}, 422, "both"),
        ("/api/what-if", {"note_id": SECRET}, 404, "Send the note again"),
        ("/api/outcome-prediction", {"text": SECRET}, 404, "openapi.json"),
        ("/api/encode", None, 405, "Method Not Allowed"),
        ("/page/decode", SECRET.encode() + b"\x81\x00\xd8\xd8\xd8\xd8\x81", 422, "Save it as UTF-8"),
    ],
)
def test_a_mistake_is_explained_without_the_note(app, path, body, status, message, caplog, capfd):
    with caplog.at_level(logging.DEBUG):
        answer = call(app, path, body)
    assert (answer.status, message in answer.json["error"]) == (status, True), answer.text
    assert "Zebulon" not in answer.text + caplog.text + "".join(capfd.readouterr())


def test_a_fault_is_logged_without_its_message(app, monkeypatch, caplog, capfd):
    monkeypatch.setattr(app.service.diagnosis, "encode", lambda text: {}[text])
    answer = call(app, "/api/encode", {"text": SECRET})
    assert answer.status == 500
    assert "KeyError" in caplog.text and "in remember" in caplog.text
    assert "Zebulon" not in answer.text + caplog.text + "".join(capfd.readouterr())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
def test_an_upload_is_decoded_as_predict_decodes_it(app, encoding, tmp_path, caplog):
    text, file = "Fièvre 39°, “stable”.\r\nSeen today.\r", tmp_path / "note.txt"
    file.write_bytes(text.encode(encoding))
    answer = call(app, "/page/decode", file.read_bytes()).json
    assert "è" not in caplog.text
    assert answer == {"text": read_text(file), "guessed": "° è “ ”" * (encoding == "cp1252")}
    assert answer["text"] == text


def test_a_note_of_a_million_tokens_is_read_to_its_end(app):
    text = "patient stable overnight . " * 250_000 + "acute renal failure"
    problems = call(app, "/api/problem-list", {"text": text, "top_k": None}).json["problems"]
    (kidney,) = (problem for problem in problems if problem["code"] == "kidney")
    assert kidney["evidence"][0]["start"] >= len(text) - 40


def test_a_forgotten_or_unused_note_leaves_memory(app):
    query = {"note_id": encode(app)}
    assert call(app, "/api/what-if", query).status == 200
    call(app, "/api/forget", query)
    assert call(app, "/api/what-if", query).status == 404
    with launch(diagnosis_pipe(), note_minutes=0.01) as app:
        encode(app)
        deadline = time.monotonic() + 120
        while len(app.service.notes) and time.monotonic() < deadline:  # With no further request to set it off.
            time.sleep(0.05)
        assert len(app.service.notes) == 0


def test_the_store_drops_the_longest_unused_beyond_its_bounds():
    store = ExpiringStore(60, most=2, most_bytes=100)
    first, second = store.add("a", 10), store.add("b", 10)
    store.get(first)
    third = store.add("c", 10)
    assert [store.get(key) for key in (first, second, third)] == ["a", None, "c"]
    large = store.add("d", 500)
    assert (len(store), store.get(large)) == (1, "d")


@pytest.mark.parametrize(
    ("settings", "kind"), [({"architecture": "text-only"}, "text-only"), ({"task": "readmission"}, "readmission")]
)
def test_a_model_that_no_check_moves_says_so(settings, kind):
    with launch(diagnosis_pipe(**settings)) as app:
        query = {"note_id": encode(app), "support": ["c0"], "top_k": None}
        assert ("Gout" in call(app, "/page/differential", query).json["diagnoses"]) == (kind == "readmission")
        answer = call(app, "/api/check-next", query)
        assert answer.status == 422 and kind in answer.json["error"]
        assert "no check would move its list" in call(app, "/").text


def test_a_baseline_and_a_model_that_reads_no_note():
    with launch(Path(toy.__file__).parent / "stored/format-1/conv-attn", diagnosis_pipe("set-only")) as app:
        assert call(app, "/api/outcome-prediction", {"text": toy.NOTE}).json == app.service.risk(toy.NOTE)
        assert "<mark" in call(app, "/page/risks", {"text": toy.NOTE}).json["html"]
        answer = call(app, "/api/what-if", {"note_id": encode(app, ""), "support": ["c0"]}).json
        assert without_changes(answer["diagnoses"]) == app.service.diagnosis({"text": "", "support": ["c0"]})
        assert "The note makes no difference" in call(app, "/").text
