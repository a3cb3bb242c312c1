"""The largest inputs that are read. docs/limits.md says what happens beyond each."""

# A model's code travels without this package, so `hf_dynpl.models.limits` repeats these two. A test holds them equal.
NOTE_CHARACTERS = 16_000_000
LABELS = 250_000

# Of a cell that is not a note: an id, a name, a list of codes.
CELL_CHARACTERS = 100_000
# Up to this length, a row is read and the next one found. It holds the longest note with each character escaped.
ROW_CHARACTERS = 100_000_000
# Of what cannot be streamed: a JSON array, or an unpacked workbook.
WHOLE_FILE_BYTES = 1_000_000_000
# Notes shrink 3 to 10 times when they are compressed. A small file may shrink by any factor.
EXPANSION, SMALL_FILE_BYTES = 100, 250_000_000
# Rows read at once. Few, since each may hold the longest note, which a file's sizes do not show.
PARQUET_ROWS = 16
# The app's default: room for the longest note as plain text.
REQUEST_MB = -(-NOTE_CHARACTERS // 2**20)

LONG_NOTE = f"the note has over {NOTE_CHARACTERS:,} characters. If it is several notes, split it."
LONG_ROW = f"the row has over {ROW_CHARACTERS:,} characters. Look for a missing quote or line break, or split the note."


def check_expansion(file: object, packed: int, unpacked: int) -> None:
    if unpacked > max(SMALL_FILE_BYTES, EXPANSION * packed):
        raise ValueError(
            f"{file} unpacks to over {EXPANSION} times its size, which notes do not. If it is what you meant to read, "
            "save it as an uncompressed CSV."
        )


def check_whole_file(file: object, size: int) -> None:
    if size > WHOLE_FILE_BYTES:
        raise ValueError(
            f"{file} holds over {WHOLE_FILE_BYTES / 1e9:g} GB, in a format that must be read whole. Save it as CSV, "
            "JSON Lines or Parquet, which are streamed."
        )
