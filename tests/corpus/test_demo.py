import numpy as np
import pandas as pd
import pytest
import soundfile

from paraboost.ingest.builtin.demo import EMOTIONS
from paraboost.ingest.builtin.providing import provide
from paraboost.ingest.builtin.voices import RATE, Voice, utterance


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return provide("demo", None, tmp_path_factory.mktemp("demo"))


def test_it_says_that_it_is_synthetic_and_every_partition_has_every_label(demo):
    table, events = (pd.read_csv(demo.corpus[key]) for key in ("table", "events"))
    assert demo.synthetic
    assert table.file.str.contains("synthetic").all()
    assert (table.groupby("speaker").partition.nunique() == 1).all()
    for column in ("emotion", "diagnosis", "mood", "label"):
        assert pd.crosstab(*(table.merge(events)[name] for name in ("partition", column))).to_numpy().all()


def test_it_is_the_same_every_time(demo, tmp_path):
    def contents(provided):
        folder = provided.corpus["table"].parent
        return {path.name: path.read_bytes() for ending in ("wav", "csv") for path in folder.rglob(f"*.{ending}")}

    assert contents(provide("demo", None, tmp_path)) == contents(demo)


def test_loudness_follows_the_emotion_with_overlap_and_nothing_clips(demo):
    table = pd.read_csv(demo.corpus["table"])
    recordings = [soundfile.read(demo.corpus["table"].parent / name)[0] for name in table.file]
    assert max(np.abs(samples).max() for samples in recordings) < 0.9
    levels = pd.Series([20 * np.log10(samples.std()) for samples in recordings]).groupby(table.emotion)
    assert (levels.mean() - pd.Series({name: change[1] for name, change in EMOTIONS.items()})).std() < 0.6
    assert levels.max()["calm"] > levels.min()["happy"]


@pytest.mark.parametrize("pitch", [110, 240])
def test_a_filler_lies_where_it_is_labelled_and_has_the_voices_pitch(pitch):
    voice = Voice(pitch, level=-30, jitter=0, shimmer=0, breath=0, formants=1, brightness=500, syllable=0.2)
    samples, (event,) = utterance(voice, 1.0, ["filler"], np.random.default_rng(0))
    filler = samples[round(event.start * RATE) : round(event.end * RATE)]
    assert filler[0] == filler[-1] == 0
    period = 40 + np.correlate(filler, filler, "full")[len(filler) + 39 :][:200].argmax()
    assert RATE / period == pytest.approx(0.92 * pitch, rel=0.03)
