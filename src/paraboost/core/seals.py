"""A checksum beside each job's output, so that a damaged one is made again rather than used."""

from pathlib import Path

import xxhash

from paraboost.core.files import remove

SUFFIX = ".seal"
_BLOCK_BYTES = 1 << 22


def _checksum(output: Path) -> bytes:
    """Of a file, or of a folder without its hidden files: Snakemake keeps one there."""
    hasher = xxhash.xxh3_128()
    for path in sorted(output.rglob("[!.]*")) if output.is_dir() else [output]:
        if path.is_file():
            hasher.update(bytes(path.relative_to(output)))
            with path.open("rb") as stream:
                while block := stream.read(_BLOCK_BYTES):
                    hasher.update(block)
    return hasher.hexdigest().encode()


def _seal_of(output: Path) -> Path:
    return output.with_name(output.name + SUFFIX)


def seal_and_move(written: Path, output: Path) -> None:
    remove(output)
    _seal_of(output).write_bytes(_checksum(written))
    written.replace(output)


def is_intact(output: Path) -> bool:
    return output.exists() and _seal_of(output).is_file() and _seal_of(output).read_bytes() == _checksum(output)
