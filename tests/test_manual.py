import re
import shlex

import pytest
from installs import ROOT, install
from walks import WALKS, follow, read_walk

from paraboost.cli import _parser
from paraboost.config.reading import read_config

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text(encoding="utf-8")):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name}" not in readme] == []


@pytest.mark.parametrize("page", WALKS)
def test_a_walk_through_uses_only_keys_and_options_that_exist(page, tmp_path):
    files, commands = read_walk(page)
    (tmp_path / "config.yaml").write_text(files["config.yaml"], encoding="utf-8")
    assert read_config(tmp_path / "config.yaml")[1] == []
    ours = [words[1:] for command in commands if (words := shlex.split(command.line))[0] == "paraboost"]
    assert ["run"] in ours
    assert all(_parser().parse_args(words).command for words in ours)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return install(tmp_path_factory.mktemp("install"), "highest")


def opening(line):
    """How a line begins, without its numbers: another processor may round them differently."""
    return tuple(re.findall(r"[^\W\d]+", line)[:2])


@pytest.mark.slow
@pytest.mark.parametrize("page", WALKS)
def test_a_walk_through_prints_what_it_shows_when_run_from_a_wheel(page, corpora, installed, tmp_path):
    for command, printed in follow(page, corpora, tmp_path, installed):
        openings = set(map(opening, printed))
        assert [line for line in command.shown if line != "..." and opening(line) not in openings] == [], printed
