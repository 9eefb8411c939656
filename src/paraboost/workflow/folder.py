"""Keeping the work folder sound: current settings and no damaged outputs before a run, and no leftovers after it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from paraboost.config.checking import BUILTINS_FOLDER, RECORDINGS_FOLDER
from paraboost.core.checksums import SUFFIX, is_intact
from paraboost.core.files import PARTIAL_PREFIX, read_json, remove, whole, write_json
from paraboost.workflow.layout import Layout
from paraboost.workflow.publishing import PAGE, Results
from paraboost.workflow.settings import SettingsFiles

SETTINGS_FOLDER, STORES_FOLDER, PACKAGE_FOLDER = "settings", "features", "package"
PAGE_RECEIPT = "report/headlines.json"
_STORE_LIST = ".stores.json"
_KEPT_WHOLE = (BUILTINS_FOLDER, RECORDINGS_FOLDER, SETTINGS_FOLDER, STORES_FOLDER, PACKAGE_FOLDER, "logs", "config")


def holds(path: Path, text: bytes) -> bool:
    return path.is_file() and path.read_bytes() == text


def is_up_to_date(work: Path, layout: Layout) -> bool:
    results, sections = Results(work.parent), layout.published | {PAGE: layout.digest}
    return is_intact(work / PAGE_RECEIPT) and all(results.shows(name, digest) for name, digest in sections.items())


def _outputs(work: Path) -> Iterator[Path]:
    for rule in work.iterdir():
        if rule.is_dir() and rule.name not in _KEPT_WHOLE and not rule.name.startswith("."):
            yield from (noted.with_suffix("") for noted in list(rule.rglob(f"*{SUFFIX}")))


def _features_remain(work: Path, receipt: Path) -> bool:
    packs = {work / STORES_FOLDER / name: size for name, size in read_json(receipt)["packs"].items()}
    return all(pack.is_file() and pack.stat().st_size == size for pack, size in packs.items())


def prepare(work: Path, settings: SettingsFiles) -> None:
    """Write the settings that differ, and remove the outputs that Snakemake must not trust."""
    results, layout = Results(work.parent), settings.layout
    stale = [name for name, digest in layout.published.items() if not results.shows(name, digest)]
    if stale or not results.shows(PAGE, layout.digest):
        for receipt in (PAGE_RECEIPT, *(f"publish_task/{name}" for name in stale)):
            remove(work / receipt)
    for output in _outputs(work):
        is_extraction = output.is_relative_to(work / "extract_features")
        if not is_intact(output) or (is_extraction and not _features_remain(work, output)):
            remove(output)
    for name, text in settings.texts.items():
        if not holds(path := work / SETTINGS_FOLDER / name, text):
            with whole(path) as partial:
                partial.write_bytes(text)


def _sweep(folder: Path, wanted: set[Path]) -> None:
    """Remove all that is not wanted, the checksum of something wanted, or on the way to it."""
    ways = {parent for path in wanted for parent in path.parents}
    waiting = [folder]
    while waiting:
        for path in waiting.pop().glob("*"):
            if path in ways:
                waiting.append(path)
            elif path not in wanted and not (path.suffix in (SUFFIX, ".log") and path.with_suffix("") in wanted):
                remove(path)


def _remove_outdated_stores(folder: Path, layout: Layout) -> None:
    """An unused store stays, since it may have taken hours, until other code has made one of the same features."""
    contents: dict[str, str] = {}
    with suppress(OSError, ValueError):
        contents = read_json(folder / _STORE_LIST)
    superseded = {name for name, held in contents.items() if held in layout.stores.values()} - layout.stores.keys()
    for name in superseded:
        remove(folder / name)
    for partial in folder.glob(f"*/{PARTIAL_PREFIX}*"):
        remove(partial)
    write_json(folder / _STORE_LIST, {name: contents[name] for name in contents.keys() - superseded} | layout.stores)


def tidy(work: Path, layout: Layout, outputs: list[Path]) -> None:
    """Remove what earlier settings and killed jobs left. `outputs` are those of the whole workflow."""
    outputs = [path for path in outputs if path.is_relative_to(work)]
    logs = [work / "logs" / path.relative_to(work) for path in outputs]
    ours = [path for path in work.iterdir() if path.name.startswith(".") or path.name.endswith("lock")]
    kept = [path for path in ours if not path.name.startswith(PARTIAL_PREFIX)]
    kept += [work / name for name in _KEPT_WHOLE if name not in ("logs", SETTINGS_FOLDER)]
    _sweep(work, {*kept, *outputs, *logs, *(work / SETTINGS_FOLDER / name for name in layout.files)})
    _remove_outdated_stores(work / STORES_FOLDER, layout)
