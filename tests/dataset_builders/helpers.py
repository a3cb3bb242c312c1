"""Small inputs, and ways to look at a built dataset."""

import csv

from dataset_builders import TableBuilder, load_dataset


def write_csv(path, rows, *, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as stream:
        csv.writer(stream, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return path


def build_patients(out, patients=60, word="note", **options):
    """A dataset with two rows for each patient."""
    rows = [[f"{word} {number}", f"p{number % patients}", "a;b"] for number in range(2 * patients)]
    out.parent.mkdir(exist_ok=True)
    source = write_csv(out.parent / "source.csv", [["text", "patient_id", "codes"], *rows])
    return TableBuilder.build(out, path=source, **options)


def rows_by_id(folder):
    return {row["id"]: row for split in load_dataset(folder).values() for row in split}


def dropped(manifest):
    return {step["step"]: step["dropped"] for step in manifest.flow if step["dropped"]}


def snapshot(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def is_private(folder):
    return all(not path.stat().st_mode & 0o077 for path in [folder, *folder.rglob("*")])
