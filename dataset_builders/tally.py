"""Count and fingerprint rows on their way to disk."""

import json
from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc
import xxhash


class ContentHash:
    """A hash of rows' values, whatever the batches they come in and whichever library version stores them."""

    def __init__(self) -> None:
        self._fields, self._lengths, self._text = xxhash.xxh3_128(), xxhash.xxh3_128(), xxhash.xxh3_128()

    def add(self, rows: pa.Table) -> None:
        for row in rows.drop_columns("text").to_pylist():
            self._fields.update(json.dumps(row).encode())
        # Text is nearly all of the bytes, so it is hashed where it lies.
        for chunk in rows["text"].cast(pa.large_string()).chunks:
            if len(chunk):
                _, offsets, data = chunk.buffers()
                bounds = memoryview(offsets).cast("q")
                self._lengths.update(pc.binary_length(chunk).to_numpy().astype("<i8").tobytes())
                self._text.update(data[bounds[chunk.offset] : bounds[chunk.offset + len(chunk)]])

    def hexdigest(self) -> str:
        return xxhash.xxh3_128_hexdigest(self._fields.digest() + self._lengths.digest() + self._text.digest())


class Tally:
    """Rows by part, patients, outcome events and codes."""

    def __init__(self, parts: tuple[str, ...]) -> None:
        self.content = ContentHash()
        self.parts = dict.fromkeys(parts, 0)
        self.codes: Counter[str] = Counter()
        self._events: Counter[str] = Counter()
        self._patients: set[str] = set()

    def add(self, part: str, rows: pa.Table) -> None:
        self.content.add(rows)
        self.parts[part] += len(rows)
        self._patients.update(rows["patient_id"].to_pylist())
        self.codes.update(pc.list_flatten(rows["codes"]).to_pylist())
        if "outcomes" in rows.column_names:
            for outcomes in rows["outcomes"].to_pylist():
                self._events.update({name: value or 0 for name, value in outcomes.items()})

    def counts(self) -> dict[str, int]:
        events = {f"{name} events": count for name, count in self._events.items()}
        return {"rows": sum(self.parts.values()), "patients": len(self._patients), "codes": len(self.codes), **events}
