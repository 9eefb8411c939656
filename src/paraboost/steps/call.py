"""What every step is given, besides its own inputs and settings."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Call:
    output: Path
    threads: int
    progress: Callable[[float], None]
