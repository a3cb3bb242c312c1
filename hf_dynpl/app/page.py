"""The Gradio page.

Gradio gives the layout and the controls, whose events call `templates/app.js`. No note goes through Gradio's own
server, which keeps each session's last inputs, quotes inputs in tracebacks and writes uploads to disk. Of its routes,
only those for the page and its static files can be reached.
"""

import base64
import hashlib
import re
from typing import Any

import gradio as gr
from fastapi import FastAPI
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.types import Receive, Scope, Send

from hf_dynpl.app.api import refusal
from hf_dynpl.app.guard import POLICY, STATIC_FOLDERS
from hf_dynpl.app.service import Service
from hf_dynpl.app.views import render
from hf_dynpl.models.wording import code_title
from hf_dynpl.reporting.patient_view import view_script

_GRADIO_FILES = (*STATIC_FOLDERS, "/theme.css")
# Cards for social media, which name Gradio's own hosts, and the manifest of an installable app.
_UNWANTED = re.compile(r'<meta\s+(?:property="og:|name="twitter:)[^>]*>|<link rel="manifest"[^>]*>')
_INLINE_SCRIPT = re.compile(r"<script[^>]*>(.*?)</script>", re.DOTALL)


def _html(markup: str, js_on_load: str | None = None, elem_id: str | None = None) -> gr.HTML:
    return gr.HTML(markup, apply_default_css=False, js_on_load=js_on_load, elem_id=elem_id)


def _on(event: Any, handler: str, inputs: Any = None, outputs: Any = None) -> None:
    script = f"(...values) => window.dynpl.{handler}(...values)"
    event(None, inputs, outputs, js=script, trigger_mode="multiple", api_visibility="private")


def _note_controls() -> None:
    # A browser may send what it spell-checks to its maker, and saves forms to disk to restore them.
    private = gr.InputHTMLAttributes(spellcheck=False, autocomplete="off", autocorrect="off")
    prompt = "Paste a note, or upload a .txt file."
    with gr.Row(elem_id="entry"):
        gr.Textbox(
            label="Note", placeholder=prompt, lines=4, max_lines=4, autoscroll=False, html_attributes=private,
            elem_id="note", scale=1,
        )  # fmt: skip
        with gr.Column(scale=0, min_width=150, elem_id="actions"):
            _on(gr.Button("Read the note", variant="primary", size="md").click, "read")
            _on(gr.Button("Upload a file", size="md").click, "chooseFile")
            _on(gr.Button("Start over", size="md").click, "clear")


def _differential(service: Service) -> list[gr.Dropdown]:
    config = service.diagnosis.model.config
    labels = sorted(zip(config.problem_names, config.problem_codes, strict=True), key=lambda pair: pair[0].casefold())
    choices = [(name if name == code else f"{name} ({code_title(code)})", code) for name, code in labels]
    titles = {
        "support": "Diagnoses of the previous admission" if config.task == "readmission" else "Confirmed",
        "ruled_out": "Ruled out",
    }
    with gr.Row():
        pickers = [
            gr.Dropdown(choices, value=[], multiselect=True, label=f"{title} (type to search)", elem_id=name)
            for name, title in titles.items()
        ]
    for name, picker in zip(titles, pickers, strict=True):
        _on(picker.change, f"picked.bind(null, '{name}')", picker)
    _html(render("workup.html", config=config, can_check=service.can_check))
    return pickers


def build_blocks(service: Service, has_login: bool) -> gr.Blocks:
    with gr.Blocks(title="hf-dynpl", analytics_enabled=False, fill_width=True) as blocks:
        _html(render("masthead.html", notices=service.notices, has_login=has_login))
        _note_controls()
        # Not `gr.Tabs`, which builds a tab only once it is opened: results must have their place from the start.
        bar = render("status.html", tasks=[pipe.task_name for pipe in service.pipelines])
        status = _html(bar, js_on_load="window.dynpl.start(() => trigger('submit'))")
        if service.risk is not None:
            _html('<div class="hfd result"><div class="card" id="risks"></div></div>', elem_id="risk-panel")
        if service.diagnosis is not None:
            with gr.Column(elem_id="diagnosis-panel"):
                _on(status.submit, "codes", None, _differential(service))
    blocks.dev_mode = blocks.vibe_mode = False  # Environment variables can turn these on.
    return blocks


def _theme() -> gr.themes.Base:
    """In the reader's own fonts, and light at all times, as the results are."""
    theme = gr.themes.Base(
        primary_hue="blue", neutral_hue="slate", font=["system-ui", "sans-serif"], font_mono=["monospace"]
    ).set(
        body_background_fill="#f3f5f8",
        body_text_color_subdued="#55616f",
        input_placeholder_color="#55616f",
        block_title_text_color="#1b2430",
        block_title_text_weight="600",
        button_primary_background_fill="#17539c",
        button_primary_background_fill_hover="#0f3f79",
        button_secondary_background_fill="#fff",
        button_border_width="1px",
        color_accent="#17539c",
    )
    for name in [name for name in vars(theme) if name.endswith("_dark")]:
        setattr(theme, name, getattr(theme, name.removesuffix("_dark")))
    return theme


class GradioPage:
    """Answers what no other route does."""

    def __init__(self, service: Service, has_login: bool) -> None:
        self.gradio = gr.mount_gradio_app(
            FastAPI(openapi_url=None),
            build_blocks(service, has_login),
            "/",
            theme=_theme(),
            footer_links=[],
            run_history=False,
            ssr_mode=False,
            mcp_server=False,
            enable_monitoring=False,
            pwa=False,
            root_path="",
        )
        config = service.diagnosis and service.diagnosis.model.config
        settings = {
            "risks": service.risk is not None,
            "diagnoses": service.diagnosis is not None,
            "checks": service.diagnosis is not None and service.can_check,
            "exclusive": service.diagnosis is not None and config.task == "diagnosis",
        }
        self.head = render("head.html", settings=settings, view_script=Markup(view_script()))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer: Any = refusal(404, "There is nothing at this address. /api/openapi.json lists this app's routes.")
        if scope.get("method") == "GET" and scope["path"] == "/":
            answer = await self._index(Request(scope, receive))
        elif scope.get("method") == "GET" and scope["path"].startswith(_GRADIO_FILES):
            answer = self.gradio
        await answer(scope, receive, send)

    async def _index(self, request: Request) -> Response:
        """Gradio's page with our style and script, under a policy that lets no other inline script run."""
        parts = []

        async def collect(message: Any) -> None:
            parts.append(message.get("body", b""))

        headers = [pair for pair in request.scope["headers"] if pair[0] != b"accept-encoding"]
        await self.gradio({**request.scope, "headers": headers, "query_string": b""}, request.receive, collect)
        page = _UNWANTED.sub("", b"".join(parts).decode()).replace("</head>", f"{self.head}</head>", 1)
        digests = (hashlib.sha256(script.encode()).digest() for script in _INLINE_SCRIPT.findall(page))
        allowed = " ".join(f"'sha256-{base64.b64encode(digest).decode()}'" for digest in digests)
        # Gradio compiles its event handlers from strings.
        policy = f"{POLICY}; script-src 'self' 'unsafe-eval' {allowed}"
        return HTMLResponse(page, headers={"Content-Security-Policy": policy})
