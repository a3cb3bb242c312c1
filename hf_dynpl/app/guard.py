"""What every request passes: checks of its origin and size, and a net for faults that keeps notes out of the log."""

import ipaddress
import logging
import traceback
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hf_dynpl.app.api import refusal

logger = logging.getLogger(__name__)

# The browser itself then refuses every other host, whatever a later Gradio may ask for.
POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; object-src 'none'; "
    "base-uri 'self'; form-action 'self'; frame-ancestors 'none'"
)
_HEADERS = {"Content-Security-Policy": POLICY, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin"}
STATIC_FOLDERS = ("/assets/", "/static/", "/svelte/")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Guard:
    """Without a login, `local_only` refuses a web page that has pointed its own host name at this machine."""

    def __init__(self, app: ASGIApp, most_bytes: int, local_only: bool) -> None:
        self.app, self.most_bytes, self.local_only = app, most_bytes, local_only
        self.too_large = (
            f"The request is over {most_bytes / 2**20:g} MB. Send a shorter note, or serve with a larger --max-mb."
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        received, started, has_more = 0, False, True

        async def bounded() -> Message:
            nonlocal received, has_more
            message = await receive()
            received, has_more = received + len(message.get("body", b"")), message.get("more_body", False)
            if received > self.most_bytes:
                raise HTTPException(413, self.too_large)
            return message

        async def marked(message: Message) -> None:
            nonlocal started, has_more
            if message["type"] == "http.response.start":
                # A client that is still sending would see the connection break, and never the reason.
                while has_more and message["status"] >= 400:
                    has_more = (await receive()).get("more_body", False)
                started, headers = True, MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if not scope["path"].startswith(STATIC_FOLDERS):
                    headers["Cache-Control"] = "no-store"
            await send(message)

        try:
            await (self._objection(scope) or self.app)(scope, bounded, marked)
        except ClientDisconnect:
            return
        except Exception as error:
            # An exception's message may quote what it was given. Its type and place cannot.
            frames = "".join(traceback.format_tb(error.__traceback__))
            logger.error("A request failed with %s, whose message is withheld:\n%s", type(error).__name__, frames)
            if not started:
                await refusal(500, "The server failed. Its log says where.")(scope, receive, marked)

    def _objection(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if self.local_only and not is_loopback(_host_name(host)):
            return refusal(403, "Without a login, the app answers only as localhost or 127.0.0.1. Give it a password.")
        if scope["method"] not in ("GET", "HEAD") and _is_from_another_site(headers):
            return refusal(403, "The app takes no request from another site's page.")
        return None


def _host_name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _is_from_another_site(headers: Headers) -> bool:
    if site := headers.get("sec-fetch-site"):  # Unlike Host, a proxy leaves this as it is.
        return site != "same-origin"
    return "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host")
