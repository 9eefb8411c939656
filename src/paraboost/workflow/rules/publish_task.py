"""Copy a task's scores, report and model to the results folder."""

from pathlib import Path

from paraboost.core.checksums import is_intact
from paraboost.core.errors import raise_all
from paraboost.core.files import write_json
from paraboost.workflow.publishing import Results, task_files
from paraboost.workflow.rules.job import Job, main


def run(job: Job, name: str, digest: str, folders: list[Path], model: Path, results: Path, wanted: list[Path]) -> None:
    raise_all(
        f"{path.absolute()} is damaged; run again to make it anew" for path in (*folders, model) if not is_intact(path)
    )
    files = task_files(name, *folders) | {f"{name}/model.paraboost": model}
    Results(results).publish(name, digest, files)
    raise_all(f"{path} is not among this task's results; see {results / name}" for path in wanted if not path.exists())
    write_json(job.output, list(files))


if __name__ == "__main__":
    main(run)
