"""What a user waits for before anything shows."""

import shutil
import statistics
from itertools import cycle, islice

from benchmarks.speed.notes import write_rows
from benchmarks.speed.rows import duration, verdict
from benchmarks.speed.timing import HF_DYNPL, command, now, python, seconds

HELP_SECONDS, OPENING_SECONDS = 0.5, 2
# The second frame begins once the first has been painted.
PAINTED = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def _row(what, ours, baseline, theirs, most):
    row = {"what": what, "ours": duration(ours), "baseline": baseline, "its time": duration(theirs)}
    return row | verdict(f"at most {most} s", ours <= most)


def help_text(work):
    """`hf-dynpl --help` in a process of its own, the median of five."""
    rounds = [(seconds(python, *HF_DYNPL, "--help"), seconds(python, "-c", "")) for _ in range(work.size(5, 1))]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    yield _row("`hf-dynpl --help`", ours, "starting Python", theirs, HELP_SECONDS)


def _seconds_to_open(browser, report):
    """From asking for the file to the first patient's painted page, and from a click to the next one's."""
    page = browser.new_page(viewport={"width": 1366, "height": 768})

    def shown():
        page.wait_for_selector("#view .patient")
        page.evaluate(PAINTED)
        return now()

    start = now()
    page.goto(report.resolve().as_uri())
    opened = shown()
    page.evaluate("document.getElementById('next').click()")
    moved = shown()
    page.close()
    return opened - start, moved - opened


def report_opening(work):
    """From asking Chromium for a report of long notes to its first patient's painted page, the median of three."""
    from playwright.sync_api import sync_playwright

    patients, reports = work.size(500, 3), [work.folder / "many.html", work.folder / "few.html"]
    for count, report in zip((patients, 2), reports, strict=True):
        notes = write_rows(work.folder / "notes.jsonl", islice(cycle(work.test_rows("many-long")), count))
        command("report", work.model("dynpl", "long"), notes, "--out", report, "--device", work.device)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        rounds = [[*_seconds_to_open(browser, reports[0]), _seconds_to_open(browser, reports[1])[0]] for _ in range(3)]
    ours, moving, theirs = map(statistics.median, zip(*rounds, strict=True))
    what = f"{patients} patients, {reports[0].stat().st_size / 1e6:.1f} MB"
    yield _row(what, ours, "two patients", theirs, OPENING_SECONDS) | {"next patient": duration(moving)}
