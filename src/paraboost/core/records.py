"""Dataclasses as JSON: the settings that a job is given."""

import os
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote, unquote_to_bytes

import msgspec

Settings = TypeVar("Settings")


def _path_text(value: object) -> str:
    if not isinstance(value, Path):
        raise TypeError(f"{value!r} cannot be written as JSON")
    return quote(os.fsencode(value))  # a file's name need not be valid Unicode


def _path_from(_: type, text: str) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(text)))


def settings_text(settings: Any) -> bytes:
    return msgspec.json.encode(settings, enc_hook=_path_text)


def read_settings(path: Path, kind: type[Settings]) -> Settings:
    return msgspec.json.decode(path.read_bytes(), type=kind, dec_hook=_path_from)
