"""A checksum beside each job's output, so that a damaged one is made again rather than used."""

from pathlib import Path

import xxhash

from paraboost.core.files import remove

SUFFIX = ".checksum"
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


def _checksum_file(output: Path) -> Path:
    return output.with_name(output.name + SUFFIX)


def move_with_checksum(written: Path, output: Path) -> None:
    remove(output)
    _checksum_file(output).write_bytes(_checksum(written))
    written.replace(output)


def is_intact(output: Path) -> bool:
    return (
        output.exists()
        and _checksum_file(output).is_file()
        and _checksum_file(output).read_bytes() == _checksum(output)
    )
