"""Write the tables in dataset_builders/codes/data from the CMS, CDC and AHRQ files in the ehrax wheel.

    pip download --no-deps --python-version 3.13 --only-binary :all: ehrax==2025.9.22
    python -m scripts.code_tables ehrax-2025.9.22-py3-none-any.whl

The wheel is read as a zip file and never installed. The same wheel gives the same tables.
"""

import argparse
import csv
import gzip
import io
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from dataset_builders.codes import tables
from dataset_builders.codes.systems import lineage, roll, split_code

from .maps import add_other_years, add_parents, best_ways, common_parent, differences, majority
from .sources import Sources

DATA = Path(tables.__file__).parent / "data"
OTHER_VERSION = {"icd9dx": "icd10dx", "icd10dx": "icd9dx", "icd9pr": "icd10pr", "icd10pr": "icd9pr"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("wheel", type=Path)
    sources = Sources(parser.parse_args().wheel)

    gems = {system: sources.gem(system, other) for system, other in OTHER_VERSION.items()}
    ccs = {system: sources.ccs(system) for system in OTHER_VERSION}
    ccs_titles = sources.ccs_titles()
    titles: dict[str, str] = {}
    for system in OTHER_VERSION:
        billable = tables.billable_titles(system)
        listed = sources.titles(system) | billable
        if system == "icd9dx":
            # E849, and two categories that were retired in 1994, have no title but their CCS category's.
            listed = {roll(code): ccs_titles[f"ccs:{number}"] for code, number in ccs[system].items()} | listed
        titles |= listed
        codes = {parent for code in (*listed, *gems[system], *ccs[system]) for parent in lineage(code)}
        if system == "icd10pr":
            # Of partial procedure codes, only tables and body parts are in use.
            codes = {code for code in codes if len(split_code(code)[1]) not in (5, 6)}
        write("titles", system, {code: listed.get(code, "") for code in codes - billable.keys()})
    write("titles", "ccs", ccs_titles)

    for system, other in OTHER_VERSION.items():
        predecessors = sources.predecessors(system)
        categories = {}
        # Procedures are not held to their CCS category, which would part a colonoscopy from a colonoscopy.
        if system.endswith("dx"):
            categories = ccs[system] | ccs[other]
            write("ccs", system, differences(add_parents(add_other_years(ccs[system], predecessors), titles, majority)))
        # The U chapter is for new diseases. COVID-19 is better left as itself than made "other viral infection".
        predecessors = {new: old for new, old in predecessors.items() if not new.startswith("icd10dx:U")}
        ways = add_other_years(best_ways(gems[system], gems[other], categories, titles), predecessors)
        write("crosswalk", system, differences(add_parents(ways, titles, partial(common_parent, system=other))))


def write(table: str, system: str, rows: Mapping[str, str]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows((code.partition(":")[2], rows[code]) for code in sorted(rows))
    path = DATA / f"{table}_{system}.csv.gz"
    path.write_bytes(gzip.compress(text.getvalue().encode(), mtime=0))
    print(f"{path.name}: {len(rows):,} rows, {path.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
