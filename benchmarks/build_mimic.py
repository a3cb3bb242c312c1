"""Time the ICU build against one DuckDB scan of the notes' text.

    hf-dynpl synth tenth --patients 4652
    hf-dynpl synth full --patients 46520
    python benchmarks/build_mimic.py tenth full

Each run is a process of its own, timed from start to exit, except that the scan is timed without its imports.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SCAN = """
import duckdb, sys, time
start = time.perf_counter()
sql = "SELECT count(*), sum(strlen(TEXT)) FROM read_csv(?, all_varchar = true, header = true)"
connection = duckdb.connect()
connection.execute("SET enable_progress_bar = false")
print(*connection.execute(sql, [sys.argv[1]]).fetchone(), time.perf_counter() - start)
"""
BUILD = "from hf_dynpl_cli.main import main; main()"


def scan(folder: Path) -> tuple[int, int, float]:
    """The number of notes, their bytes, and the seconds that DuckDB takes to read them once."""
    [notes] = [file for file in folder.iterdir() if file.name.lower() == "noteevents.csv.gz"]
    count, size, seconds = subprocess.check_output([sys.executable, "-c", SCAN, notes], text=True).split()
    return int(count), int(size), float(seconds)


def build(folder: Path) -> tuple[float, int]:
    """The seconds and peak resident bytes of `hf-dynpl build mimic3` with its defaults."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-c", BUILD, "build", "mimic3", str(folder), "--out", out]
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if status:
        raise SystemExit(f"The build of {folder} failed.")
    return seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path, help="MIMIC-III tables as .csv.gz, real or synthetic")
    lines = ["| notes | text | scan | build | build / scan | build per GB | peak memory |", "| ---: " * 7 + "|"]
    for folder in parser.parse_args().folders:
        notes, size, scan_seconds = scan(folder)
        seconds, peak = build(folder)
        lines.append(
            f"| {notes:,} | {size / 1e9:.2f} GB | {scan_seconds:.1f} s | {seconds:.1f} s "
            f"| {seconds / scan_seconds:.2f} | {seconds / size * 1e9:.1f} s | {peak / 1e9:.2f} GB |"
        )
    print("\n".join(lines))


if __name__ == "__main__":
    main()
