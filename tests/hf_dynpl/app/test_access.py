import os
import re
import shutil
import signal
import socket
import ssl
import subprocess
import sys
from http.client import HTTPSConnection
from types import SimpleNamespace

import pytest

from hf_dynpl.app import launch
from tests import toy
from tests.hf_dynpl.app.serving import PASSWORD, call, diagnosis_pipe
from tests.launching import ENVIRONMENT

NOTE = {"text": toy.NOTE}


def test_gradios_own_routes_are_shut(app):
    reading = [
        "/config",
        "/gradio_api/file=note.txt",
        "/gradio_api/deep_link?session_hash=a",
        "/gradio_api/runs",
        "/docs",
    ]
    writing = ["/gradio_api/upload", "/gradio_api/queue/join", "/gradio_api/run/predict", "/static/", "/"]
    assert {call(app, path).status for path in reading} | {call(app, path, NOTE).status for path in writing} == {404}


def test_the_page_names_no_other_host_and_no_answer_is_cached(app):
    page = call(app, "/")
    assert not re.search(r"""(src|href|content)=["']?(https?:)?//""", page.text)
    assert page.headers["Content-Security-Policy"].startswith("default-src 'self'")
    assert page.headers["Cache-Control"] == call(app, "/api/problem-list", NOTE).headers["Cache-Control"] == "no-store"


@pytest.mark.parametrize(
    "headers", [{"Host": "other.invalid"}, {"Origin": "http://other.invalid"}, {"Sec-Fetch-Site": "same-site"}]
)
def test_another_sites_page_is_refused(app, headers):
    assert call(app, "/api/problem-list", NOTE, headers=headers).status == 403
    assert (
        call(app, "/api/problem-list", NOTE, headers={"Host": "localhost:9", "Origin": "http://localhost:9"}).status
        == 200
    )


def test_a_request_is_bounded_whether_or_not_it_states_its_size(risk_pipe):
    with launch(risk_pipe, max_mb=0.001) as app:
        for path in ("/api/problem-list", "/page/decode"):
            for body in (b"a" * 2000, iter([b"a" * 2000])):
                answer = call(app, path, body)
                assert answer.status == 413 and "--max-mb" in answer.json["error"]


def test_a_refusal_reaches_a_client_that_is_still_sending(risk_pipe):
    body = b"a" * 30_000_000  # More than the sockets' buffers hold.
    with launch(risk_pipe, password=PASSWORD, max_mb=1) as app:
        assert call(app, "/api/problem-list", body).status == 401
        assert call(app, "/api/problem-list", body, login=("dynpl", PASSWORD)).status == 413


def test_the_login_covers_every_route_and_limits_guesses(risk_pipe, monkeypatch):
    monkeypatch.setattr("hf_dynpl.app.login.FAILURE_SECONDS", 3600)
    with launch(risk_pipe, diagnosis_pipe(), user="ann", password=PASSWORD) as app:
        paths = call(app, "/api/openapi.json", login=("ann", PASSWORD)).json["paths"]
        for path in [*paths, "/api/openapi.json", "/page/risks", "/page/decode", "/theme.css"]:
            assert call(app, path).status == call(app, path, NOTE).status == 401
        form = call(app, "/").text
        assert (
            all(words in form for words in ('type="password"', "research software", "synthetic")) and "Gout" not in form
        )
        assert call(app, "/api/problem-list", NOTE, login=("ann", PASSWORD)).json == risk_pipe(toy.NOTE)
        wrong = [("ann", "wrong"), ("bob", PASSWORD)] * 5
        assert [call(app, "/api/models", login=login).status for login in wrong] == [401] * 10
        assert call(app, "/api/models", login=("ann", PASSWORD)).status == 429


@pytest.mark.skipif(not shutil.which("openssl"), reason="There is no `openssl` to make a certificate")
def test_https(risk_pipe, tmp_path):
    request = (
        "req -x509 -newkey ed25519 -nodes -keyout key -out cert -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(["openssl", *request.split()], cwd=tmp_path, check=True, capture_output=True)
    with launch(risk_pipe, password="long enough", tls_cert=tmp_path / "cert", tls_key=tmp_path / "key") as app:
        connection = HTTPSConnection(
            "127.0.0.1", app.port, context=ssl.create_default_context(cafile=tmp_path / "cert")
        )
        connection.request("POST", "/login", "user=dynpl&password=long+enough")
        cookie = connection.getresponse().headers["Set-Cookie"]
        connection.close()
    assert app.url.startswith("https://") and all(flag in cookie for flag in ("Secure", "HttpOnly", "SameSite=strict"))


def test_mistakes_in_the_command_are_explained_before_it_listens(cli, toy_model, tmp_path, monkeypatch):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("It listened."))
    monkeypatch.delenv("HF_DYNPL_PASSWORD", raising=False)
    (tmp_path / "short").write_text("abc\n")
    mistakes = {
        "needs a login": ["--host=0.0.0.0"],
        "at least 8 characters": [f"--password-file={tmp_path / 'short'}"],
        "one of each": [toy_model],
        "PEM files": [f"--tls-cert={tmp_path / 'short'}"],
    }
    for message, arguments in mistakes.items():
        done = cli("serve", toy_model, *arguments)
        assert done.status == 1 and message in done.err


def test_a_port_in_use_is_explained(cli, toy_model, app):
    assert "Choose another --port" in cli("serve", toy_model, f"--port={app.port}").err


def test_without_gradio_the_command_says_how_to_install_it(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "gradio", None)
    monkeypatch.delitem(sys.modules, "hf_dynpl.app")
    done = cli("serve", "model")
    assert done.status == 1 and "pip install 'hf-dynpl[app]'" in done.err


# The hook refuses the call as well as reporting it, so nothing leaves the machine even if the test fails.
GUARDED = """
import sys

def guard(event, arguments):
    looks_up = event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1"
    binds = event == "socket.bind" and arguments[1][0] not in ("127.0.0.1", "::1")
    if looks_up or binds or event in ("socket.connect", "socket.sendto", "socket.gethostbyname"):
        print("Tried the network:", event, arguments, file=sys.stderr)
        raise ConnectionRefusedError(event)

sys.addaudithook(guard)
from hf_dynpl_cli.main import main
main()
"""


def test_the_command_stays_on_this_machine_whatever_gradios_variables_say(toy_model, tmp_path):
    environment = {name: value for name, value in ENVIRONMENT.items() if not name.startswith(("HF_", "XDG_"))}
    environment |= {"HOME": str(tmp_path), "TMPDIR": str(tmp_path), "HF_DYNPL_PASSWORD": PASSWORD}
    switches = ("SHARE", "ANALYTICS_ENABLED", "SSR_MODE", "MCP_SERVER", "VIBE_MODE", "RUN_HISTORY")
    environment |= {f"GRADIO_{name}": "True" for name in switches}
    environment |= {"GRADIO_SERVER_NAME": "0.0.0.0", "GRADIO_ROOT_PATH": "/elsewhere"}
    command = [sys.executable, "-c", GUARDED, "serve", os.fspath(toy_model), "--port=0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, text=True, **pipes) as process:
        try:
            app, login = SimpleNamespace(url=process.stdout.readline().strip()), ("dynpl", PASSWORD)
            assert app.url.startswith("http://127.0.0.1:")
            page = call(app, "/", login=login).text
            assert "research software" in page and "synthetic" not in page and "/elsewhere" not in page
            assert call(app, "/api/problem-list", NOTE).status == 401
            assert call(app, "/page/risks", NOTE, login=login).status == 200
            assert call(app, "/page/decode", b"renal " * 500_000, login=login).status == 200
            process.send_signal(signal.SIGINT)
            out, err = process.communicate(timeout=300)
        finally:
            process.kill()
    assert (process.returncode, out) == (0, "")
    assert err == "Open that address and log in as dynpl. Ctrl+C stops the app.\n"
    assert [file for file in tmp_path.rglob("*") if file.is_file()] == []
