"""`hf-dynpl serve`."""

import logging
import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from dataset_builders.limits import REQUEST_MB
from hf_dynpl_cli.options import Device, Dtype, open_pipeline

logger = logging.getLogger(__name__)


def serve(
    models: Annotated[
        list[str], typer.Argument(metavar="MODEL...", help="A risk model, a diagnosis model, or one of each.")
    ],
    host: Annotated[str, typer.Option(help="The address to listen on. Any but loopback needs a login.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 7860,
    user: Annotated[str, typer.Option(help="The login's user name.")] = "dynpl",
    password_file: Annotated[
        Path | None, typer.Option(help="A file with the login's password. Or set HF_DYNPL_PASSWORD.")
    ] = None,
    tls_cert: Annotated[Path | None, typer.Option(help="A PEM certificate, to serve HTTPS.")] = None,
    tls_key: Annotated[Path | None, typer.Option(help="Its key, if that is in another file.")] = None,
    max_mb: Annotated[int, typer.Option(min=1, help="The largest request, in MB.")] = REQUEST_MB,
    note_minutes: Annotated[int, typer.Option(min=1, help="How long an unused encoded note stays in memory.")] = 30,
    device: Device = None,
    dtype: Dtype = "float32",
) -> None:
    """Open the app and its JSON API: a note's risks and problem list, and a differential to work through."""
    from hf_dynpl.app import launch

    password = os.environ.get("HF_DYNPL_PASSWORD")
    if password_file is not None:
        password = password_file.read_text(encoding="utf-8-sig").rstrip("\r\n")
    app = launch(
        *(open_pipeline(model, device, dtype) for model in models),
        host=host,
        port=port,
        user=user,
        password=password,
        tls_cert=tls_cert,
        tls_key=tls_key,
        max_mb=max_mb,
        note_minutes=note_minutes,
    )
    with app, suppress(KeyboardInterrupt):
        print(app.url, flush=True)
        logger.info("Open that address%s. Ctrl+C stops the app.", "" if password is None else f" and log in as {user}")
        app.wait()
