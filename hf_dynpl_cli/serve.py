"""`hf-dynpl serve`."""


def serve() -> None:
    raise NotImplementedError
