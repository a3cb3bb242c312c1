"""YAML values, held to the shapes that a study needs. `where` names the key for the message."""

from typing import Any


def as_mapping(where: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, dict | None):
        raise ValueError(f"{where} must hold `name: value` pairs, not {value!r}.")
    return {str(key): item for key, item in (value or {}).items()}


def as_names(where: str, value: Any) -> list[str]:
    """
    >>> as_names("models", "dynpl"), as_names("models", ["a", "b", "a"])
    (['dynpl'], ['a', 'b'])
    """
    items = value if isinstance(value, list) else [value]
    if not items or not all(type(item) in (str, int) and str(item).strip(", ") for item in items):
        raise ValueError(f'{where} must be a name or a list of names, such as [a, "b,c"], not {value!r}.')
    return list(dict.fromkeys(map(str, items)))


def as_numbers(where: str, value: Any) -> list[int]:
    """
    >>> as_numbers("folds", 1), as_numbers("folds", [0, 2, 0]), as_numbers("--folds", "0, 1")
    ([1], [0, 2], [0, 1])
    """
    items = [str(item).strip() for item in (value if isinstance(value, list) else str(value).split(","))]
    if not items or not all(item.isdecimal() and int(item) < 2**32 for item in items):
        raise ValueError(f"{where} must be whole numbers from 0, such as 0,1,2, not {value!r}.")
    return list(dict.fromkeys(map(int, items)))
