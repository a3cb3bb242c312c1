"""`hf-dynpl review`."""


def review() -> None:
    raise NotImplementedError
