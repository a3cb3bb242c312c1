"""The interactive app and its JSON API."""

from importlib.util import find_spec

if find_spec("gradio") is None:
    raise ImportError(
        "The app needs Gradio, which is not installed. Install the `app` extra: pip install 'hf-dynpl[app]', or "
        "pip install '.[app]' in a checkout."
    )

from hf_dynpl.app.server import RunningApp, launch

__all__ = ["RunningApp", "launch"]
