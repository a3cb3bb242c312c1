"""Starting and stopping the app."""

import asyncio
import logging
import os
import socket
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import uvicorn
from fastapi import FastAPI

from dataset_builders.limits import REQUEST_MB
from hf_dynpl.app.api import api_routes, explain_mistakes
from hf_dynpl.app.guard import Guard, is_loopback
from hf_dynpl.app.login import Login
from hf_dynpl.app.page import GradioPage
from hf_dynpl.app.service import Service
from hf_dynpl.app.views import page_routes
from hf_dynpl.auto import pipeline

logger = logging.getLogger(__name__)

SHORTEST_PASSWORD = 8
# With the limit on a request's size, this bounds the memory of the notes that wait to be read.
MOST_CONNECTIONS = 256


class RunningApp:
    """A server in a thread of this process, at `url`. It stops with `stop`, or at the end of a `with` block."""

    def __init__(self, service: Service, config: uvicorn.Config, listener: socket.socket) -> None:
        host, self.port = listener.getsockname()[:2]
        host = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        self.url = f"{'https' if config.is_ssl else 'http'}://{host}:{self.port}"
        self.service, self._server = service, uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), name="hf-dynpl app", daemon=True)
        self._thread.start()
        while not self._server.started:
            self._thread.join(0.01)
            if not self._thread.is_alive():
                listener.close()
                raise OSError("The server did not start. The lines above say why.")

    def wait(self) -> None:
        """Block for as long as the server runs."""
        while self._thread.is_alive():
            self._thread.join(1)  # On Windows, a wait without end would not hear Ctrl+C.

    def stop(self) -> None:
        self._server.should_exit = True
        self._thread.join()
        self.service.notes.clear()

    def __enter__(self) -> "RunningApp":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def launch(
    *models: Any,
    host: str = "127.0.0.1",
    port: int = 0,
    user: str = "dynpl",
    password: str | None = None,
    tls_cert: str | os.PathLike[str] | None = None,
    tls_key: str | os.PathLike[str] | None = None,
    max_mb: float = REQUEST_MB,
    note_minutes: float = 30,
) -> RunningApp:
    """Serve models, given as folders, Hub repos or pipelines, and return once the app answers.

    Port 0 takes a free one. The other arguments are the options of `hf-dynpl serve`.
    """
    family, address = _resolve(host, port)
    _check_access(host, is_loopback(address[0]), password, tls_cert, tls_key)
    pipelines = [pipeline(model) if isinstance(model, str | os.PathLike) else model for model in models]
    service = Service(pipelines, 60 * note_minutes)
    config = uvicorn.Config(
        _assemble(service, user, password, int(max_mb * 2**20)),
        ssl_certfile=tls_cert,
        ssl_keyfile=tls_key,
        access_log=False,
        log_config=None,
        ws="none",
        limit_concurrency=MOST_CONNECTIONS,
        timeout_graceful_shutdown=5,
    )
    try:
        config.load()
    except OSError as error:
        raise OSError(f"--tls-cert and --tls-key must be a certificate and its key, as PEM files: {error}") from None
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise OSError(f"Cannot listen on port {port} of {host}: {reason}. Choose another --port or --host.") from None
    # Connections inherit this. Without it, each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return RunningApp(service, config, listener)


def _resolve(host: str, port: int) -> tuple[socket.AddressFamily, Any]:
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))  # IPv4 first
    except (socket.gaierror, UnicodeError):
        raise ValueError(f"--host {host!r} is no address. Give one of this machine's, or leave it out.") from None
    return family, address


def _check_access(host: str, is_local: bool, password: str | None, tls_cert: Any, tls_key: Any) -> None:
    if password is None and not is_local:
        raise ValueError(
            f"Other machines can reach {host}, so the app needs a login. Put a password in HF_DYNPL_PASSWORD, or in a "
            "file for --password-file."
        )
    if password is not None and len(password) < SHORTEST_PASSWORD:
        raise ValueError(f"The password must have at least {SHORTEST_PASSWORD} characters.")
    if tls_key is not None and tls_cert is None:
        raise ValueError("--tls-key needs its certificate. Give --tls-cert too.")
    if tls_cert is None and not is_local:
        logger.warning("Notes and the password will cross the network unencrypted. --tls-cert serves HTTPS.")


def _assemble(service: Service, user: str, password: str | None, most_bytes: int) -> FastAPI:
    async def sweep() -> None:
        while True:
            await asyncio.sleep(min(service.notes.seconds, 10))
            service.notes.sweep()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        sweeper = asyncio.create_task(sweep())
        yield
        sweeper.cancel()

    # FastAPI's documentation pages load their scripts from another host.
    app = FastAPI(title="hf-dynpl", lifespan=lifespan, docs_url=None, redoc_url=None, openapi_url="/api/openapi.json")
    explain_mistakes(app)
    app.include_router(api_routes(service))
    app.include_router(page_routes(service), include_in_schema=False)
    app.router.default = GradioPage(service, has_login=password is not None)
    if password is not None:
        app.add_middleware(Login, user=user, password=password, notices=service.notices)
    app.add_middleware(Guard, most_bytes=most_bytes, local_only=password is None)
    return app
