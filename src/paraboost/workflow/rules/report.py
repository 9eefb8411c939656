"""Write the page and the tables that span tasks."""

from pathlib import Path

from paraboost.core.errors import raise_all
from paraboost.core.files import read_json, write_json
from paraboost.workflow.page import publish_page
from paraboost.workflow.rules.job import Job, main


def run(
    job: Job,
    settings: Path,
    scored: list[Path],
    usage: list[Path],
    drawn: list[Path],
    results: Path,
    wanted: list[Path],
) -> None:
    headlines = publish_page(results, read_json(settings), scored, usage, drawn)
    raise_all(f"{path} is not among the results; see {results}" for path in wanted if not path.exists())
    write_json(job.output, headlines)


if __name__ == "__main__":
    main(run)
