"""A public corpus as a table: from the folder or zip that the user has, or else downloaded."""

import os
import shutil
import zipfile
import zlib
from pathlib import Path
from typing import Any

from paraboost.core.errors import ParaboostError
from paraboost.core.fingerprint import code_digest, digest
from paraboost.core.spreadsheet import write_csv
from paraboost.ingest.builtin.browsing import listed
from paraboost.ingest.builtin.public import PublicCorpus
from paraboost.ingest.file_cache import file_dates, refresh
from paraboost.ingest.locating import is_audio


def _clip_name(corpus: PublicCorpus, file: str) -> str | None:
    """The file's name without its ending, if it is one of the corpus's recordings."""
    stem = file.rpartition(".")[0]
    return stem if is_audio(file) and corpus.pattern.fullmatch(stem) else None


def _not_found(corpus: PublicCorpus, data: Path) -> ParaboostError:
    return ParaboostError(
        f"--data: {data} holds no recording of {corpus.title}, with a name like {corpus.example}; "
        "name its folder or its zip file, or leave out --data to download it"
    )


def _unpack(corpus: PublicCorpus, archive: Path, folder: Path) -> None:
    """Only the recordings, side by side: their names are unique, and no name can lead out of the folder."""
    try:
        with zipfile.ZipFile(archive) as opened:
            members = {member.replace("\\", "/").rpartition("/")[2]: member for member in opened.namelist()}
            wanted = [name for name in members if _clip_name(corpus, name)]
            for name in wanted:
                with opened.open(members[name]) as packed, (folder / name).open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise ParaboostError(f"--data: {archive} is no readable zip ({error}); name the unpacked folder") from None
    if not wanted:
        raise _not_found(corpus, archive)


def _download(corpus: PublicCorpus, folder: Path) -> Path:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(progressbar=True)
    try:
        return Path(pooch.retrieve(corpus.url, f"md5:{corpus.md5}", "archive.zip", folder, downloader=downloader))
    except (OSError, ValueError) as error:
        cause = "its checksum is wrong" if "does not match" in str(error) else str(error)
        raise ParaboostError(
            f"{corpus.title} could not be downloaded from {corpus.url} ({cause}); "
            "try again, or fetch it yourself and name it with --data"
        ) from None


def _downloaded(corpus: PublicCorpus) -> Path:
    """Its recordings in the user's cache, where all experiments share them."""
    from platformdirs import user_cache_path

    folder = user_cache_path("paraboost") / "corpora" / corpus.title
    refresh(folder, corpus.md5, lambda scratch: _unpack(corpus, _download(corpus, folder), scratch))
    return folder


def _recordings(corpus: PublicCorpus, files: dict[Path, list[str]]) -> dict[str, str]:
    """The path of each clip. Copies of these corpora often hold every clip twice; the first is kept."""
    paths: dict[str, str] = {}
    for parent, names in files.items():
        for name in names:
            if clip := _clip_name(corpus, name):
                paths.setdefault(clip, f"{parent}/{name}")
    return dict(sorted(paths.items()))


def _find(corpus: PublicCorpus, data: Path, folder: Path) -> dict[str, str]:
    archive = data
    if not data.is_file():
        files = listed(data, folder)
        if paths := _recordings(corpus, files):
            return paths
        published = corpus.url.rpartition("/")[2]
        archive = next((parent / published for parent, names in files.items() if published in names), data)
        if archive == data:
            raise _not_found(corpus, data)
    unpacked = folder / "unpacked"
    refresh(unpacked, digest(file_dates([archive])), lambda scratch: _unpack(corpus, archive, scratch))
    return _recordings(corpus, listed(unpacked, folder))


def public_corpus(corpus: PublicCorpus, data: Path | None, folder: Path) -> dict[str, Any]:
    """Write the corpus's table in `folder`, and give its keys for the config."""
    paths = _find(corpus, data or _downloaded(corpus), folder)
    audio = os.path.commonpath(list({path.rpartition("/")[0] for path in paths.values()}))

    def write(scratch: Path) -> None:
        rows = [{"file": os.path.relpath(path, audio), **corpus.labels_of(clip)} for clip, path in paths.items()]
        write_csv(scratch / "clips.csv", list(rows[0]), [list(row.values()) for row in rows])

    refresh(folder, digest(paths, code_digest(__name__)), write)
    return {"table": folder / "clips.csv", "audio": Path(audio), "citation": corpus.citation}
