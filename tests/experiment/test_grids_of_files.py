import pytest

from paraboost.config.grids import CorpusTraits, systems_of
from paraboost.config.schema import TaskConfig
from paraboost.core.errors import ParaboostError
from paraboost.tasks.classes import Classes

MATERIAL = CorpusTraits(16000, None, has_files=True, features_are_frames=False)
MIXED = {"corpus": "c", "target": "label", "features": ["files", "egemaps"], "learners": "svm"}


@pytest.mark.parametrize("keys", [{}, {"select": "best", "fusion": True}, {"select": "best", "covariates": "age"}])
def test_a_model_of_both_files_and_audio_is_refused(keys):
    with pytest.raises(ParaboostError, match=r"`files` cannot be combined.*`select: best`"):
        systems_of(TaskConfig.model_validate(MIXED | keys), Classes, MATERIAL)


def test_files_and_audio_may_be_compared():
    systems = systems_of(TaskConfig.model_validate(MIXED | {"select": "best"}), Classes, MATERIAL)
    assert [system.name for system in systems] == ["files-svm", "egemaps-svm"]
