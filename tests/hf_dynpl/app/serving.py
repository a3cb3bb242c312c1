"""Pipelines to serve, and a client for them."""

import base64
import json
import urllib.request
from types import SimpleNamespace
from urllib.error import HTTPError

from hf_dynpl import DiagnosisPipeline
from hf_dynpl.training.encoders import tiny_tokenizer
from tests import toy
from tests.hf_dynpl.support_sets.small import EXTRAS, make_model

MARKUP = '<img src=x onerror="window.hit=1"></script><script>window.hit=1</script> {{7*7}} ${7*7} {% raw %}'
NAMES = ["Gout", "Anémie; unspecified", MARKUP, "Pneumonia", *(f"Diagnosis {letter}" for letter in "EFGHIJKL")]
PASSWORD = "pâss: word+1"
_OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def diagnosis_pipe(architecture="pooled-attention", **settings):
    words = sorted({*" ".join(toy.PHRASES.values()).split(), *toy.FILLER})
    settings = EXTRAS | {"problem_names": NAMES, "provenance": {"access": "synthetic"}} | settings
    return DiagnosisPipeline(
        model=make_model(architecture, **settings), tokenizer=tiny_tokenizer(words), task="diagnosis-prediction"
    )


def call(app, path, body=None, *, login=None, headers=None):
    """A GET or, with a body, a POST. Bytes and iterators go as they are, and anything else as JSON."""
    data = json.dumps(body).encode() if isinstance(body, dict | list) else body
    headers = {"Content-Type": "application/json"} | (headers or {})
    if login:
        headers["Authorization"] = "Basic " + base64.b64encode(":".join(login).encode()).decode()
    try:
        response = _OPENER.open(urllib.request.Request(app.url + path, data, headers))
    except HTTPError as error:
        response = error
    with response:
        text = response.read().decode()
    value = json.loads(text) if response.headers.get_content_type() == "application/json" else None
    return SimpleNamespace(status=response.status, text=text, json=value, headers=response.headers)
