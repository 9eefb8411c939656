"""Score what the recordings give away without the voice."""

from pathlib import Path

from paraboost.core.files import read_record, write_record
from paraboost.core.records import read_settings
from paraboost.evaluation.shortcuts import audit, bandwidth_notes
from paraboost.tasks.scorings import scores_of
from paraboost.training.task import TaskData
from paraboost.workflow.rules.job import Job, main
from paraboost.workflow.rules.reading import clip_properties


def run(job: Job, task: Path, outcome: Path, properties: list[Path]) -> None:
    measured = clip_properties(read_settings(task, TaskData), properties)
    shortcuts, notes = [], []
    if measured is not None:
        scores = scores_of(read_record(outcome))
        shortcuts = audit(scores, measured)
        notes = bandwidth_notes([clip.corpus for clip in scores.outcome.clips], measured)
    write_record(job.output, (shortcuts, notes))


if __name__ == "__main__":
    main(run)
