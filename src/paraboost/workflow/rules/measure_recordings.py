"""Measure what each recording gives away without the voice, such as its level and its bandwidth."""

from pathlib import Path

import numpy as np

from paraboost.audio.properties import properties_of_all
from paraboost.core.records import write_arrays
from paraboost.core.spreadsheet import read_columns
from paraboost.corpus.clips import clips_from
from paraboost.workflow.rules.job import Job, main


def run(job: Job, clips: Path) -> None:
    sources = {clip.digest: clip.audio for clip in clips_from(read_columns(clips))}
    properties = properties_of_all(list(sources.values()), job.threads)
    write_arrays(job.output, {"digests": np.array(list(sources)), "properties": properties})


if __name__ == "__main__":
    main(run)
