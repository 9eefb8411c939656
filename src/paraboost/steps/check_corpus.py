"""Check a corpus, and list its recordings as they are now for the shards that will read them."""

from pathlib import Path

from paraboost.core.errors import raise_all
from paraboost.core.files import write_record
from paraboost.corpus.derived import file_states
from paraboost.corpus.reading import read_corpus
from paraboost.corpus.settings import Corpus
from paraboost.steps.call import Call


def run(call: Call, corpus: str, shortest_seconds: float | None) -> None:
    checked, problems = read_corpus(
        Corpus.model_validate_json(corpus), Path("recordings"), shortest_seconds, call.threads
    )
    raise_all(problems)
    assert checked is not None
    paths = list(dict.fromkeys(clip.source.path for clip in checked.clips if clip.source))
    write_record(call.output, (corpus, checked.clips, dict(zip(paths, file_states(paths), strict=True))))
