"""Count and fingerprint rows on their way to disk."""

import json
from collections import Counter, defaultdict

import pyarrow as pa
import pyarrow.compute as pc
import xxhash


class ContentHash:
    """A hash of rows' values, whatever the batches they come in and whichever library version stores them."""

    def __init__(self) -> None:
        self._hashes: dict[str, xxhash.xxh3_128] = defaultdict(xxhash.xxh3_128)

    def add(self, rows: pa.Table) -> None:
        for name, column in zip(rows.column_names, rows.columns, strict=True):
            if not pa.types.is_string(column.type):
                self._hashes[name].update("".join(map(json.dumps, column.to_pylist())).encode())
                continue
            # Strings are nearly all of the bytes, so they are hashed where they lie.
            for chunk in filter(len, column.cast(pa.large_string()).chunks):
                _, offsets, data = chunk.buffers()
                bounds = memoryview(offsets).cast("q")
                self._hashes[name].update(data[bounds[chunk.offset] : bounds[chunk.offset + len(chunk)]])
                self._hashes[f"{name} lengths"].update(pc.binary_length(chunk).to_numpy().astype("<i8").tobytes())

    def hexdigest(self) -> str:
        return xxhash.xxh3_128_hexdigest(b"".join(self._hashes[name].digest() for name in sorted(self._hashes)))


class Tally:
    """Rows by part, patients, outcome events and codes."""

    def __init__(self, parts: tuple[str, ...]) -> None:
        self.content = ContentHash()
        self.parts = dict.fromkeys(parts, 0)
        self.codes: Counter[str] = Counter()
        self._events: Counter[str] = Counter()
        self.patients: set[str] = set()

    def add(self, part: str, rows: pa.Table) -> None:
        self.content.add(rows)
        self.parts[part] += len(rows)
        self.patients.update(rows["patient_id"].to_pylist())
        self.codes.update(pc.list_flatten(rows["codes"]).to_pylist())
        if "outcomes" in rows.column_names:
            for outcomes in rows["outcomes"].to_pylist():
                self._events.update({name: value or 0 for name, value in outcomes.items()})

    def counts(self) -> dict[str, int]:
        events = {f"{name} events": count for name, count in self._events.items()}
        return {"rows": sum(self.parts.values()), "patients": len(self.patients), "codes": len(self.codes), **events}
