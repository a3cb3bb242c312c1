"""`hf-dynpl study`."""


def study() -> None:
    raise NotImplementedError
