import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

# As in a job: a library's own threads would change the rounding, and fight with the other test process.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpora():
    folder = Path(__file__).parents[2] / "shared" / "corpora"
    if not folder.is_dir():
        pytest.skip("the real corpora are not in ../shared/corpora")
    return folder


@pytest.fixture(scope="session")
def tiny_original(tmp_path_factory):
    from experiments import write_corpus

    folder = tmp_path_factory.mktemp("tiny")
    write_corpus(folder)
    return folder


@pytest.fixture
def tiny(tiny_original, tmp_path):
    """A folder with its own copy of the tiny synthetic corpus."""
    return shutil.copytree(tiny_original, tmp_path / "study")
