import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from tiny_encoders import LAYERS, UNITS, hub_or_skip, noise, save_whisper

from paraboost.core.errors import ParaboostError
from paraboost.features.computing import compute_samples, feature_names
from paraboost.features.encoders import checkpoints
from paraboost.features.sets import FeatureSettings, feature_set, frame_form
from paraboost.features.store import store_name
from paraboost.features.whisper import SIZES, Whisper
from paraboost.kernels.threads import thread_map


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints.platformdirs, "user_cache_dir", lambda _: tmp_path / "cache")


@pytest.fixture
def folder(tmp_path):
    return save_whisper(tmp_path / "model")


def whole(folder, rate=16000):
    return FeatureSettings.with_defaults(f"whisper:{folder}", rate, layers=LAYERS).resolved()


def relative_error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize("seconds", [0.025, 0.61, 4.5])
def test_the_graph_agrees_with_pytorch(folder, seconds):
    pytest.importorskip("torch")
    ours, theirs, samples = whole(folder), FeatureSettings(f"hf:{folder}"), noise(seconds)
    assert feature_names(ours) == feature_names(theirs)
    found, expected = (compute_samples(samples, each).reshape(LAYERS + 1, -1) for each in (ours, theirs))
    np.testing.assert_allclose(found[0], expected[0], atol=1e-4)  # no integers yet
    assert max(map(relative_error, found, expected)) < 0.03


def test_openais_weights_agree_with_pytorch():
    pytest.importorskip("torch")
    ours = hub_or_skip(FeatureSettings.with_defaults("whisper-tiny", layers=4))
    assert ours.identity.startswith(SIZES["whisper-tiny"].revision)
    assert "openai/whisper-tiny at revision 169d4a4341b3" in feature_set(ours.name).words(ours)
    samples = noise(2) * np.sin(np.arange(32000, dtype=np.float32) / 900)
    theirs = FeatureSettings(f"hf:openai/whisper-tiny@{SIZES['whisper-tiny'].revision}")
    found, expected = (compute_samples(samples, each).reshape(5, -1) for each in (ours, theirs))
    assert max(map(relative_error, found, expected)) < 0.06


def test_a_cached_model_needs_neither_the_network_nor_pytorch(monkeypatch):
    settings = hub_or_skip(FeatureSettings.with_defaults("whisper-tiny"))
    monkeypatch.setattr(checkpoints, "_download", lambda *_: pytest.fail("the hub was asked"))
    assert FeatureSettings.with_defaults("whisper-tiny").resolved() == settings
    assert len(feature_names(settings)) == feature_set("whisper-tiny").width
    code = "import sys, numpy, paraboost; paraboost.extract(numpy.ones(800) / 2, 'whisper-tiny', 16000); "
    assert subprocess.run([sys.executable, "-c", code + "sys.exit('torch' in sys.modules)"]).returncode == 0


def test_values_depend_on_neither_threads_nor_other_clips(folder):
    settings = whole(folder)
    clips = [noise(0.025), 0 * noise(0.3), *(noise(0.1 * tenths, seed=tenths) for tenths in range(1, 9))]
    alone = [compute_samples(clip, settings) for clip in clips]
    together = thread_map(lambda clip: compute_samples(clip, settings), clips[::-1], 4)[::-1]
    assert np.array_equal(alone, together)
    assert np.isfinite(alone).all()


def test_fewer_layers_give_the_first_columns(folder):
    fewer = compute_samples(noise(1), FeatureSettings.with_defaults(f"whisper:{folder}", layers=1))
    assert np.array_equal(fewer, compute_samples(noise(1), whole(folder))[:, : 2 * 2 * UNITS])
    with pytest.raises(ParaboostError, match=f"has {LAYERS} layers, but `layers` is 9"):
        FeatureSettings.with_defaults(f"whisper:{folder}", layers=9).resolved()


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 44100])
def test_frames_have_the_rows_of_frames141(folder, rate):
    name = frame_form(f"whisper:{folder}")
    for seconds in (0.0251, 0.035, 1.234, 2.003, 4.01):
        samples = noise(seconds, rate)
        rows = len(compute_samples(samples, FeatureSettings.with_defaults("frames141", rate)))
        assert compute_samples(samples, FeatureSettings.with_defaults(name, rate)).shape == (rows, UNITS)


@pytest.mark.parametrize("second", [0.5, 2.7, 6.9])
def test_a_sound_shows_in_the_frames_at_its_time_in_any_window(folder, second):
    weights = load_file(folder / "model.safetensors")
    weights["model.encoder.layers.0.self_attn.out_proj.weight"] *= 0  # random attention would spread the sound about
    save_file(weights, folder / "model.safetensors")
    settings = FeatureSettings.with_defaults(frame_form(f"whisper:{folder}"))
    quiet = noise(7.013) / 100
    loud = quiet.copy()
    loud[round((second - 0.05) * 16000) :][:1600] *= 100
    change = np.square(compute_samples(loud, settings) - compute_samples(quiet, settings)).sum(axis=1)
    assert abs(np.flatnonzero(change > change.max() / 4).mean() - settings.row_at(np.array(second))) <= 2


def test_events_take_the_frames_of_each_set():
    assert frame_form("whisper-base+frames141") == "whisper-base/frames+frames141"
    assert frame_form("whisper-base/frames") == "whisper-base/frames"
    assert feature_set("whisper-base/frames+frames141").width == 512 + 141


def test_identity_follows_the_contents_and_not_the_place(folder, tmp_path):
    before, copy = whole(folder), shutil.copytree(folder, tmp_path / "elsewhere" / "model")
    assert store_name(whole(copy)) == store_name(before)
    values = compute_samples(noise(1), before)
    save_whisper(folder, seed=1)
    assert store_name(whole(folder)) != store_name(before)
    assert not np.allclose(compute_samples(noise(1), whole(folder)), values)


def test_a_remembered_digest_follows_the_file(folder, monkeypatch):
    monkeypatch.setattr(checkpoints, "_BLOCK_BYTES", 1000)
    first = whole(folder).identity
    assert list((checkpoints.cache_folder() / "digests").iterdir())
    assert whole(folder).identity == first != whole(save_whisper(folder, seed=1)).identity


def test_weights_swapped_after_the_check_are_refused(folder):
    settings = whole(folder)
    shutil.rmtree(checkpoints.cache_folder())
    save_whisper(folder, seed=1)
    with pytest.raises(ParaboostError, match="files have changed"):
        compute_samples(noise(1), settings)


def test_a_damaged_graph_is_built_again(folder):
    settings = whole(folder)
    expected = Whisper(settings.name).compute(noise(1), settings)
    (graph,) = checkpoints.cache_folder().glob("*.onnx")
    sound = graph.read_bytes()
    for damaged in (b"", sound[: len(sound) // 2]):
        graph.write_bytes(damaged)
        assert np.array_equal(Whisper(settings.name).compute(noise(1), settings), expected)
        assert graph.read_bytes() == sound


def test_a_cache_that_cannot_be_written_is_done_without(folder, tmp_path):
    (tmp_path / "cache").write_text("a file")
    assert compute_samples(noise(1), whole(folder)).shape == (1, 2 * (LAYERS + 1) * UNITS)


def without_a_layer(folder):
    weights = load_file(folder / "model.safetensors")
    save_file(
        {name: array for name, array in weights.items() if "layers.1.fc1" not in name}, folder / "model.safetensors"
    )


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "model.safetensors").unlink(), "the folder must hold"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"short"), "could not be loaded"),
        (lambda folder: (folder / "config.json").write_text("{"), "config.json is not JSON"),
        (lambda folder: (folder / "config.json").write_text(json.dumps({"model_type": "wavlm"})), "wavlm model.*hf:"),
        (without_a_layer, "lacks the weights encoder.layers.1.fc1"),
        (shutil.rmtree, "no such folder"),
    ],
)
def test_an_unusable_folder_is_refused_at_once(folder, damage, message):
    damage(folder)
    with pytest.raises(ParaboostError, match=message):
        whole(folder)


def test_a_stored_models_revision_is_the_one_that_is_fetched(monkeypatch, folder):
    asked, local = [], checkpoints.find(str(folder))

    def download(name, revision):
        asked.append((name, revision))
        return replace(local, revision=revision)

    monkeypatch.setattr(checkpoints, "_download", download)
    settings = FeatureSettings.with_defaults("whisper:someone/absent")
    settings.resolved()
    replace(settings, identity=f"{'a' * 40}-digest").resolved()
    assert (asked[0], asked[-1]) == (("someone/absent", "main"), ("someone/absent", "a" * 40))
