"""`hf-dynpl report`."""


def report() -> None:
    raise NotImplementedError
