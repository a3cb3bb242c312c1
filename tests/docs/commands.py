"""Checking a command's flags with the parser that would read them, without running it."""

import argparse
import runpy
import sys
from contextlib import suppress
from importlib import import_module
from unittest import mock

import typer
from accelerate.commands.launch import launch_command_parser

from hf_dynpl.publishing.training_push import PushArguments
from hf_dynpl.training.arguments import parse_options
from hf_dynpl_cli.main import app
from tests.launching import ROOT

CLI = typer.main.get_command(app)


def is_benchmark(arguments):
    return arguments[:2] == ["python", "-m"] and arguments[2].startswith("benchmarks.")


def as_hf_dynpl(arguments):
    """The arguments of the `hf-dynpl` command that does the same on one process, if there is one."""
    if arguments[:2] != ["accelerate", "launch"]:
        return arguments[1:] if arguments[0] == "hf-dynpl" else None
    launch = launch_command_parser().parse_args(arguments[2:])
    assert launch.config_file is None or (ROOT / launch.config_file).is_file()
    assert launch.training_script == ("hf_dynpl_cli" if launch.module else "train_scripts/train.py")
    return launch.training_script_args if launch.module else ["train", *launch.training_script_args]


def check_flags(arguments):
    if is_benchmark(arguments):
        _check_benchmark(arguments[2], arguments[3:])
    elif (ours := as_hf_dynpl(arguments)) is not None:
        _check_hf_dynpl(ours)


def _check_hf_dynpl(arguments):
    if arguments[0] == "train":
        parse_options(arguments[1:], "hf-dynpl train", PushArguments)
        return
    command = CLI
    while hasattr(command, "commands"):
        command, arguments = command.commands[arguments[0]], arguments[1:]
    command.make_context("hf-dynpl", arguments)


class _Parsed(Exception):
    pass


def _check_benchmark(module, arguments):
    if module == "benchmarks.speed":  # It checks its sections after argparse has finished.
        import_module(f"{module}.__main__").parse(arguments)
        return
    file = ROOT / f"{module.replace('.', '/')}.py"
    if "parse_args(" not in file.read_text(encoding="utf-8"):
        assert not arguments, f"{module} takes no arguments."
        return  # Nothing would stop it.
    parse = argparse.ArgumentParser.parse_args

    def parse_and_stop(parser, *_):
        parse(parser, arguments)
        raise _Parsed

    with (
        mock.patch.object(argparse.ArgumentParser, "parse_args", parse_and_stop),
        mock.patch.object(sys, "argv", [module, *arguments]),
        suppress(_Parsed),
    ):
        runpy.run_path(str(file), run_name="__main__")  # By name, it would warn if a test had imported the module.
