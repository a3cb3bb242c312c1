"""Time each feature through each interface, beside a baseline timed in turn, and print Markdown tables."""

import argparse
import sys
import tempfile
import time
import traceback
from pathlib import Path

import datasets
import torch
import transformers

from benchmarks.speed import bootstrap, build, dynpl, interfaces, opening, precision, raw_text, support, training
from benchmarks.speed.rows import print_table
from benchmarks.speed.work import MODELS, Work

TARGETS = {
    "dynpl": dynpl.long_notes,
    "epoch": training.epoch,
    "short": dynpl.short_notes,
    "raw-text": raw_text.raw_text,
    "bfloat16": precision.bfloat16,
    "bert": support.batch_inference,
    "bootstrap": bootstrap.bootstrap,
    "help": opening.help_text,
    "opening": opening.report_opening,
}
INTERFACES = {
    "train": training.train,
    "model": interfaces.model,
    "pipeline": interfaces.pipeline,
    "predict": interfaces.predict,
    "evaluate": interfaces.evaluate,
    "report": interfaces.report,
    "app": interfaces.app,
    "what-if": support.what_if,
    "build": build.build,
    "memory": dynpl.memory,
}
SECTIONS = TARGETS | INTERFACES | {"growth": bootstrap.growth}
GROUPS = {"targets": [*TARGETS], "interfaces": [*INTERFACES]}


def parse(argv):
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    groups = " ".join(f"`{group}` is {', '.join(names)}." for group, names in GROUPS.items())
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{groups} By default, both: all but growth.")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--work", type=Path, help="keeps the data and models; empty it when a recipe changes")
    parser.add_argument("--vaers", type=Path, help="the built VAERS dataset, in place of generated short notes")
    parser.add_argument("--mimic", type=Path, nargs="+", default=[], help="MIMIC-III folders of .csv.gz, for build")
    parser.add_argument(
        "--trained", nargs=2, action="append", default=[], metavar=("MODEL", "DATASET"), help="for bfloat16; repeatable"
    )
    parser.add_argument("--models", nargs="+", choices=MODELS, default=[*MODELS], help="for the tables of every model")
    parser.add_argument("--quick", action="store_true", help="tiny inputs and no download, to see that it all runs")
    options = vars(parser.parse_args(argv))
    sections = [name for given in options.pop("sections") or GROUPS for name in GROUPS.get(given, [given])]
    if unknown := [name for name in sections if name not in SECTIONS]:
        parser.error(f"there is no section {unknown[0]}. Choose from: {', '.join([*GROUPS, *SECTIONS])}")
    return sections, options


def main(argv=None):
    sections, options = parse(argv)
    datasets.disable_progress_bars()
    transformers.logging.disable_progress_bar()
    device = torch.cuda.get_device_name() if options["device"] == "cuda" else "CPU"
    print(f"{device}; threads: {torch.get_num_threads()}; torch {torch.__version__}")
    failed = []
    with tempfile.TemporaryDirectory() as scratch:
        work = Work((options.pop("work") or Path(scratch)) / ("quick" if options["quick"] else "full"), **options)
        for name in sections:
            start = time.perf_counter()
            torch.manual_seed(0)
            try:
                print_table(name, SECTIONS[name].__doc__, SECTIONS[name](work))
            except Exception:  # The other sections' figures are still worth having.
                traceback.print_exc()
                failed.append(name)
            print(f"({name} took {time.perf_counter() - start:.0f} s)", file=sys.stderr)
    if failed:
        raise SystemExit(f"These sections failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
