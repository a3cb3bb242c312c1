"""The entry point, which gathers the commands."""

import atexit
import gc

import typer

from hf_dynpl_cli import build, demo, evaluate, predict, push, report, review, serve, study, synth, train
from hf_dynpl_cli.errors import command_errors

# Typer's own tracebacks can print local variables, which here hold patients' notes.
app = typer.Typer(
    help="Explained predictions from clinical notes.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(demo.demo)
app.add_typer(build.app, name="build")
app.command()(synth.synth)
app.command(context_settings=train.PASS_FLAGS_ON)(train.train)
app.command()(evaluate.evaluate)
app.command()(predict.predict)
app.command()(report.report)
app.command()(serve.serve)
app.command()(study.study)
app.command()(review.review)
app.command()(push.push)


def main() -> None:
    atexit.register(gc.freeze)  # The last collection, over all that torch has loaded, would take a second or two.
    with command_errors():
        app()
