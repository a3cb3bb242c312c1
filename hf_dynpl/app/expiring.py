"""All that the server remembers of its visitors: values under secret keys, for a while."""

import secrets
import threading
import time
from collections import OrderedDict
from typing import Generic, NamedTuple, TypeVar

Value = TypeVar("Value")


class _Entry(NamedTuple, Generic[Value]):
    value: Value
    size: int
    used: float


class ExpiringStore(Generic[Value]):
    """Drops what has lain unused for `seconds`, and the longest unused beyond `most` values or `most_bytes`.

    The newest value stays whatever its size, so that a very long note can be used at all. Only the holder of a key can
    reach its value: keys cannot be guessed or listed.
    """

    def __init__(self, seconds: float, most: int, most_bytes: int = 0) -> None:
        self.seconds, self.most, self.most_bytes = seconds, most, most_bytes
        self._entries: OrderedDict[str, _Entry[Value]] = OrderedDict()
        self._lock = threading.RLock()

    def __len__(self) -> int:
        return len(self._entries)

    def add(self, value: Value, size: int = 0) -> str:
        key = secrets.token_urlsafe(24)
        with self._lock:
            self._entries[key] = _Entry(value, size, time.monotonic())
            while len(self) > 1 and (len(self) > self.most or self._bytes() > self.most_bytes):
                self._entries.popitem(last=False)
        return key

    def get(self, key: str) -> Value | None:
        with self._lock:
            self.sweep()
            if key not in self._entries:
                return None
            self._entries[key] = self._entries.pop(key)._replace(used=time.monotonic())
            return self._entries[key].value

    def drop(self, key: str) -> None:
        with self._lock:
            self._entries.pop(key, None)

    def sweep(self) -> None:
        with self._lock:
            oldest = time.monotonic() - self.seconds
            for key in [key for key, entry in self._entries.items() if entry.used < oldest]:
                del self._entries[key]

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()

    def _bytes(self) -> int:
        return sum(entry.size for entry in self._entries.values())
