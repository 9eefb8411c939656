"""Finding a pretrained model's files, in a folder or on the Hugging Face hub, and telling one model from another."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs
import xxhash

from paraboost.core.errors import ParaboostError
from paraboost.core.files import read_json, write_json
from paraboost.core.fingerprint import digest

CONFIG, PREPROCESSOR, SAFETENSORS = "config.json", "preprocessor_config.json", "model.safetensors"
_PREPROCESSORS = (PREPROCESSOR, "processor_config.json")
_SHARD_LIST = ".index.json"
# In the order in which transformers prefers them.
_WEIGHTS = (SAFETENSORS, SAFETENSORS + _SHARD_LIST, "pytorch_model.bin", "pytorch_model.bin" + _SHARD_LIST)
_BLOCK_BYTES = 2**22


def cache_folder() -> Path:
    """Where what is derived from weights is kept. All of it can be made again."""
    return Path(platformdirs.user_cache_dir("paraboost")) / "encoders"


def revision_in(identity: str) -> str:
    """The hub's commit that an identity names; empty for a model in a folder."""
    return identity.rpartition("-")[0]


class DownloadError(ParaboostError):
    """The hub did not give a model. Its one problem is the reason."""


@dataclass(frozen=True)
class Checkpoint:
    """A model whose files are all on this machine."""

    folder: Path
    files: tuple[str, ...]
    revision: str = ""  # the hub's commit

    def config(self) -> dict[str, Any]:
        try:
            return read_json(self.folder / CONFIG)
        except ValueError as error:
            raise ParaboostError(f"its {CONFIG} is not JSON: {error}") from None

    def identity(self) -> str:
        """The commit, if there is one, and a digest of the files' contents, which copying them leaves unchanged."""
        contents = digest({name: _content_digest(self.folder / name) for name in self.files})
        return f"{self.revision}-{contents}" if self.revision else contents


def find(source: str, revision: str = "") -> Checkpoint:
    """The model in the folder `source`, or else the hub's `name[@revision]`, downloaded unless that has been done.

    `revision` overrides the source's own. The hub is not asked about a model that is already here.
    """
    if Path(source).is_dir():
        if checkpoint := _complete(Path(source)):
            return checkpoint
        raise ParaboostError(f"the folder must hold {CONFIG}, {PREPROCESSOR} and {SAFETENSORS}")
    if Path(source).is_absolute() or source.startswith((".", "~")):
        raise ParaboostError("there is no such folder")
    name, _, pinned = source.partition("@")
    revision = revision or pinned or "main"
    try:
        return _cached(name, revision) or _download(name, revision)
    except ParaboostError:
        raise
    except Exception as error:  # the hub's client and its HTTP library each raise their own kinds
        raise _download_error(error, name, revision) from error


def _complete(folder: Path, revision: str = "") -> Checkpoint | None:
    files = _needed_files(folder, lambda name: (folder / name).is_file())
    return Checkpoint(folder, files, revision) if files else None


def _cached(name: str, revision: str) -> Checkpoint | None:
    """`hf_hub_download` will not do: it may make a request even with `local_files_only`."""
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(name, CONFIG, revision=revision)
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    return _complete(folder, folder.name)


def _download(name: str, revision: str) -> Checkpoint:
    from huggingface_hub import errors, hf_hub_download

    folder = Path(hf_hub_download(name, CONFIG, revision=revision)).parent  # named after the commit

    def fetch(file: str) -> bool:
        try:
            return bool(hf_hub_download(name, file, revision=folder.name))
        except errors.RemoteEntryNotFoundError:
            return False

    if files := _needed_files(folder, fetch):
        return Checkpoint(folder, files, folder.name)
    raise ParaboostError(f"it must have {PREPROCESSOR} and weights, as a speech model for transformers does")


def _download_error(error: Exception, name: str, revision: str) -> DownloadError:
    from huggingface_hub import errors

    if isinstance(error, errors.LocalEntryNotFoundError) and isinstance(error.__cause__, Exception):
        error = error.__cause__  # it stands for any request that failed
    log_in = "log in with `hf auth login` or set HF_TOKEN"
    if isinstance(error, errors.GatedRepoError):
        return DownloadError(
            f"{name} is gated", cure=f"accept its terms on its page on the Hugging Face hub, then {log_in}"
        )
    if isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError):
        reason = f"there is no folder {name}, and no public model of that name on the Hugging Face hub"
        return DownloadError(reason, cure=f"check the spelling, or for a private model {log_in}")
    if isinstance(error, errors.RevisionNotFoundError):
        return DownloadError(
            f"{name} has no revision {revision}", cure="after the @, give a branch, tag or commit of it"
        )
    if isinstance(error, errors.RemoteEntryNotFoundError):
        return DownloadError(f"{name} has no {CONFIG}", cure="name a speech model in the format of transformers")
    if isinstance(error, errors.HfHubHTTPError):
        status = error.response.status_code
        cure = f"{log_in}, with a token that may read it" if status in (401, 403) else "try again later"
        return DownloadError(f"the hub answered with the status {status}", cure=cure)
    if isinstance(error, errors.OfflineModeIsEnabled):
        return DownloadError(
            "it is not here yet, and HF_HUB_OFFLINE is set", cure="run this once without that variable"
        )
    if isinstance(error, OSError) and error.errno:
        return DownloadError(
            str(error), cure="check the permissions and the free space of the cache, which HF_HOME moves"
        )
    return DownloadError(str(error), cure="run this once with a network, or copy the model to a folder and name that")


def _needed_files(folder: Path, obtain: Callable[[str], bool]) -> tuple[str, ...] | None:
    """The files that decide the model's values, or None if `obtain` fails for one."""
    preprocessor = next(filter(obtain, _PREPROCESSORS), None)
    weights = preprocessor and next(filter(obtain, _WEIGHTS), None)
    if not (preprocessor and weights and obtain(CONFIG)):
        return None
    shards = sorted(set(read_json(folder / weights)["weight_map"].values())) if weights.endswith(_SHARD_LIST) else []
    return (CONFIG, preprocessor, weights, *shards) if all(map(obtain, shards)) else None


def _content_digest(path: Path) -> str:
    """Weights run to gigabytes, so their digest is remembered until the file is touched."""
    status = path.stat()
    state = digest(path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    note = cache_folder() / "digests" / f"{state}.json"
    is_large = status.st_size > _BLOCK_BYTES
    with suppress(OSError, ValueError):
        return read_json(note)
    running = xxhash.xxh3_128()
    with path.open("rb") as stream:
        while block := stream.read(_BLOCK_BYTES):
            running.update(block)
    if is_large:
        with suppress(OSError):  # compute nodes often have no writable home
            write_json(note, running.hexdigest())
    return running.hexdigest()
