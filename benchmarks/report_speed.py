"""How long a report of many long notes takes to write, and to open in Chromium.

python -m benchmarks.report_speed MODEL DATASET [--patients 500]

`hf-dynpl demo --out DIR` makes both: DIR/dynpl and DIR/icu.
"""

import argparse
import json
import shutil
import statistics
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from playwright.sync_api import sync_playwright

import hf_dynpl
from hf_dynpl_cli.report import report_files

# The second frame begins once the first has been painted.
PAINTED = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def seconds_to_open(browser, report):
    """From asking for the file to the first patient's painted page, and from a click to the next one's."""
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    start = time.perf_counter()
    page.goto(report.as_uri())
    page.wait_for_selector("#view .patient")
    page.evaluate(PAINTED)
    opened = time.perf_counter()
    page.evaluate("document.getElementById('next').click()")
    page.wait_for_selector("#view .patient")
    page.evaluate(PAINTED)
    moved = time.perf_counter()
    page.close()
    return opened - start, moved - opened


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("dataset")
    parser.add_argument("--patients", type=int, default=500)
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    texts = list(islice(cycle(hf_dynpl.load_dataset(arguments.dataset)["train"]["text"]), arguments.patients))
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        notes, report = Path(folder, "notes.jsonl"), Path(folder, "report.html")
        notes.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        pipe, start = hf_dynpl.pipeline(arguments.model), time.perf_counter()
        report_files(pipe, [notes], report, {})
        print(f"{len(texts)} notes of {statistics.mean(map(len, texts)):,.0f} characters on average")
        print(f"scored and written in {time.perf_counter() - start:.1f} s: {report.stat().st_size / 1e6:.1f} MB")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        opening, moving = zip(*(seconds_to_open(browser, report) for _ in range(arguments.runs)), strict=True)
    print(f"opens in {statistics.median(opening):.2f} s (median of {arguments.runs}; slowest {max(opening):.2f} s)")
    print(f"next patient in {statistics.median(moving):.2f} s")


if __name__ == "__main__":
    main()
