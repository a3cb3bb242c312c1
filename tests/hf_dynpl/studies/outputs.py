"""Reading what studies and reviews write, as other programs would."""

import csv
import json
import re
import shutil
from pathlib import Path

from markdown_it import MarkdownIt

SHIPPED = Path(__file__).parents[3] / "train_scripts" / "studies"
FORMULA = '=HYPERLINK("x") <b>a|b</b> *c*'


def read_csv(file):
    with file.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def formulas(folder):
    """The cells of a folder's CSV files that a spreadsheet would run, whichever separator it splits at."""
    found = []
    for file in folder.glob("*.csv"):
        for separator in ",;\t":
            with file.open(encoding="utf-8-sig", newline="") as stream:
                cells = [cell for row in csv.reader(stream, delimiter=separator) for cell in row]
            found += [cell for cell in cells if re.match(r"\s*([=+@]|-(?!\d))", cell)]
    return found


def as_html(markdown):
    return MarkdownIt("commonmark", {"html": True}).enable("table").render(markdown)


def relabelled(dataset, folder, **fields):
    """A copy of a dataset whose manifest says otherwise."""
    file = shutil.copytree(dataset, folder) / "manifest.json"
    file.write_text(json.dumps(json.loads(file.read_bytes()) | fields))
    return folder
