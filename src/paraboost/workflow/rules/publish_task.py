"""Copy a task's report and model to the results folder."""

from pathlib import Path

from paraboost.core.errors import raise_all
from paraboost.core.files import read_json, write_json
from paraboost.workflow.checksums import is_intact
from paraboost.workflow.publishing import Results, public_files
from paraboost.workflow.rules.job import Job, main


def run(job: Job, name: str, digest: Path, report: Path, model: Path, results: Path, wanted: list[Path]) -> None:
    raise_all(
        f"{path.absolute()} is damaged; run again to make it anew" for path in (report, model) if not is_intact(path)
    )
    files = public_files(report, f"{name}/") | {f"{name}/model.paraboost": model}
    Results(results).publish(name, read_json(digest), files)
    raise_all(f"{path} is not among this task's results; see {results / name}" for path in wanted if not path.exists())
    write_json(job.output, list(files))


if __name__ == "__main__":
    main(run)
