"""Errors on their way through the engine, which carries only their text."""

from __future__ import annotations

import contextlib
import threading
import traceback
from collections.abc import Iterator

from ._worker.protocol import BadOptionError


class ConfigError(ValueError):
    """A config, or an environment or a model that it names, is invalid. Nothing was trained."""

    __module__ = "tandem"


# This thread's last exception that went into the engine, with its text.
_last = threading.local()


def describe(error: BaseException) -> tuple[str, bool]:
    """The engine's text for an exception, and whether that blames the config."""
    blames_config = isinstance(error, (ConfigError, BadOptionError))
    text = str(error) if blames_config else "".join(traceback.format_exception(error)).rstrip()
    text = text.encode(errors="backslashreplace").decode()
    if not blames_config:
        _last.raised = text, error
    return text, blames_config


def exception_for(message: str, blames_config: bool) -> BaseException:
    """For a failure of the engine: the user's own exception, if this thread's code caused it."""
    text, error = vars(_last).pop("raised", ("", None))
    if not isinstance(error, BaseException) or text not in message:
        return ConfigError(message) if blames_config else RuntimeError(message)
    if context := message.partition(text)[0].rstrip(": "):
        error.add_note(f"tandem: {context}")
    return error


@contextlib.contextmanager
def blaming_config() -> Iterator[None]:
    """For calls of the modules in _worker, which know no ConfigError."""
    try:
        yield
    except BadOptionError as error:
        raise ConfigError(str(error)) from None
