"""`paraboost init`: a short config for a table, or for a folder with a subfolder a class."""

import os
from pathlib import Path

import yaml

from paraboost.core.errors import ParaboostError
from paraboost.core.files import whole
from paraboost.ingest.formats.tables import is_database, read_table
from paraboost.ingest.formats.text import UTF8, read_text
from paraboost.ingest.init.columns import survey_table
from paraboost.ingest.init.config_text import config_text
from paraboost.ingest.init.draft import Draft, FeatureAdvice
from paraboost.ingest.init.folders import survey_folder
from paraboost.ingest.init.survey import Survey
from paraboost.ingest.init.written_table import grow_table, write_table
from paraboost.ingest.settings import Corpus


def initialise(table_or_folder: Path, config_path: Path, advice: FeatureAdvice | None = None) -> list[str]:
    """Write the config, and a table where one is needed; return lines that say what was chosen, and what is open.

    Run again, it leaves the config alone and only appends new recordings to its own table.
    """
    given, config_path = Path(os.path.abspath(table_or_folder)), Path(os.path.abspath(config_path))  # noqa: PTH100
    found = survey_folder(given) if given.is_dir() and not is_database(given) else survey_table(read_table(given))
    written_table = config_path.with_name(f"{config_path.stem}-clips.csv")
    if os.path.lexists(config_path):
        return _grow(found, config_path, written_table)
    if found.table.encoding != UTF8:
        found.lines.append(f"the table is not UTF-8, and was read as {found.table.encoding}")
    draft = Draft(found, advice)
    try:
        if not found.as_given:
            write_table(written_table, found.table)
            found.lines.append(
                f"wrote {written_table}: edit labels there; run this command again to add new recordings"
            )
        text = config_text(draft, given, given if found.as_given else written_table, config_path.parent)
        with whole(config_path) as partial:
            partial.write_text(text, encoding="utf-8")
    except OSError as error:
        raise ParaboostError(f"{config_path}: cannot be written ({error.strerror}); choose another folder") from None
    return [*found.lines, f"wrote {config_path}", *(f"question: {question}" for question in found.questions)]


def _grow(found: Survey, config_path: Path, written_table: Path) -> list[str]:
    corpus = _corpus_reading(written_table, config_path)
    ours = corpus and corpus.audio and corpus.audio.resolve() == found.audio.resolve() and written_table.is_file()
    if corpus and ours and (lines := grow_table(corpus, found.table)):
        return lines
    complete = ", its table has every recording" if ours else ""
    raise ParaboostError(
        f"{config_path}: already exists{complete}, and init overwrites nothing; move it, or name another config"
    )


def _corpus_reading(table: Path, config_path: Path) -> Corpus | None:
    try:
        corpora = [Corpus(**keys) for keys in yaml.safe_load(read_text(config_path).content)["corpora"].values()]
    except (yaml.YAMLError, ValueError, TypeError, KeyError, AttributeError):
        return None
    for corpus in corpora:
        if corpus.table and corpus.audio and config_path.parent / corpus.table == table:
            uncut = {"turns": None, "segment": None}  # pieces follow their row, so rows are all that is placed
            return corpus.model_copy(update={"table": table, "audio": config_path.parent / corpus.audio, **uncut})
    return None
