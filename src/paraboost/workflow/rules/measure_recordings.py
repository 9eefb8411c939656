"""Measure what each recording gives away without the voice, such as its level and its bandwidth."""

from pathlib import Path

from paraboost.audio.properties import measure_many
from paraboost.core.errors import ParaboostError, raise_all
from paraboost.core.files import write_record
from paraboost.core.records import read_settings
from paraboost.core.spans import even_spans
from paraboost.kernels.threads import thread_map
from paraboost.workflow.layout import Recordings
from paraboost.workflow.rules.job import Job, main


def run(job: Job, recordings: Path) -> None:
    by_key = {clip.digest: clip.source for clip in read_settings(recordings, Recordings).clips if clip.source}
    sources = list(by_key.values())
    runs = [sources[span.start : span.stop] for span in even_spans(len(sources), job.threads)]
    measured = [one for own in thread_map(lambda run: list(measure_many(run)), runs, job.threads) for one in own]
    raise_all(str(one) for one in measured if isinstance(one, ParaboostError))
    write_record(job.output, dict(zip(by_key, measured, strict=True)))


if __name__ == "__main__":
    main(run)
