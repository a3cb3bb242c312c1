"""One login for the page and the API: a form and a cookie for browsers, HTTP Basic for programs."""

import base64
import secrets
import time
from collections import deque
from collections.abc import Sequence
from urllib.parse import parse_qs

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from hf_dynpl.app.api import refusal
from hf_dynpl.app.expiring import ExpiringStore
from hf_dynpl.app.views import render

IDLE_SECONDS, MOST_SESSIONS = 8 * 3600, 1000
MOST_FAILURES, FAILURE_SECONDS = 10, 60
FORM_BYTES = 4096
_WRONG = "The user name or the password is wrong."
_WAIT = "There were too many wrong passwords. Wait a minute."


class Login:
    def __init__(self, app: ASGIApp, user: str, password: str, notices: Sequence[str]) -> None:
        self.app, self.notices = app, notices
        self.credentials = f"{user}:{password}".encode()
        self.sessions = ExpiringStore[bool](IDLE_SECONDS, MOST_SESSIONS)
        self.failures: deque[tuple[str, float]] = deque(maxlen=1000)
        # A host's ports share their cookies, so two apps need two names.
        self.cookie = f"hf-dynpl-{secrets.token_hex(4)}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = await self._intercept(Request(scope, receive)) if scope["type"] == "http" else None
        await (answer or self.app)(scope, receive, send)

    async def _intercept(self, request: Request) -> Response | None:
        """The answer to give in the app's place, or None to let the request through."""
        route, session = (request.method, request.scope["path"]), request.cookies.get(self.cookie, "")
        if route == ("POST", "/login"):
            return await self._log_in(request)
        if route == ("POST", "/logout"):
            self.sessions.drop(session)
            response = RedirectResponse("./", 303)
            response.delete_cookie(self.cookie)
            return response
        if route == ("GET", "/login"):
            return RedirectResponse("./", 303)
        if self.sessions.get(session):
            return None
        scheme, _, encoded = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "basic":
            fault = self._fault(request, _decoded(encoded))
            return refusal(*fault) if fault else None
        if route == ("GET", "/"):
            return self._form(200, "")
        # A browser would answer the challenge with a dialog of its own, and then keep the password past a logout.
        is_browser = "Mozilla" in request.headers.get("user-agent", "")
        challenge = None if is_browser else {"WWW-Authenticate": 'Basic realm="hf-dynpl", charset="UTF-8"'}
        return refusal(401, "Log in: reload the page or, from a program, use HTTP Basic authentication.", challenge)

    async def _log_in(self, request: Request) -> Response:
        length = request.headers.get("content-length", "")
        if not length.isdigit() or int(length) > FORM_BYTES or "transfer-encoding" in request.headers:
            return self._form(401, _WRONG)
        form = parse_qs((await request.body()).decode(errors="replace"))
        given = ":".join(form.get(name, [""])[0] for name in ("user", "password"))
        if fault := self._fault(request, given.encode()):
            return self._form(*fault)
        response, is_secure = RedirectResponse("./", 303), request.scope["scheme"] == "https"
        response.set_cookie(self.cookie, self.sessions.add(True), httponly=True, samesite="strict", secure=is_secure)
        return response

    def _fault(self, request: Request, given: bytes) -> tuple[int, str] | None:
        client, now = request.client.host if request.client else "", time.monotonic()
        if sum(who == client and now - when < FAILURE_SECONDS for who, when in self.failures) >= MOST_FAILURES:
            return 429, _WAIT
        if secrets.compare_digest(given, self.credentials):
            return None
        self.failures.append((client, now))
        return 401, _WRONG

    def _form(self, status: int, fault: str) -> Response:
        return HTMLResponse(render("login.html", notices=self.notices, fault=fault), status)


def _decoded(encoded: str) -> bytes:
    try:
        return base64.b64decode(encoded)
    except ValueError:
        return b""
