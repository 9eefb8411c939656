import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from paraboost.core.errors import ParaboostError
from paraboost.features import embeddings
from paraboost.features.sets import FeatureSettings
from paraboost.kernels.threads import thread_map

TINY = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
TINY |= {"conv_dim": (8,) * 7, "num_conv_pos_embeddings": 4, "num_conv_pos_embedding_groups": 2}


def noise(seconds, rate=16000, seed=0):
    return np.float32(np.random.default_rng(seed).normal(0, 0.1, round(seconds * rate)))


def pooled(states):
    return np.concatenate([[state[0].mean(0), state[0].std(0, correction=0)] for state in states]).reshape(1, -1)


@pytest.fixture(scope="module")
def transformers():
    pytest.importorskip("torch").manual_seed(0)
    return pytest.importorskip("transformers")


def save_random(transformers, model_type, folder):
    transformers.AutoModel.from_config(transformers.AutoConfig.for_model(model_type, **TINY)).save_pretrained(folder)
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(folder)
    return FeatureSettings(f"hf:{folder}")


@pytest.fixture(scope="module")
def folder(transformers, tmp_path_factory):
    path = tmp_path_factory.mktemp("model@home")
    save_random(transformers, "wav2vec2", path)
    return path


@pytest.fixture
def wav2vec2(folder):
    return FeatureSettings(f"hf:{folder}")


@pytest.fixture(scope="module")
def whisper(transformers):
    try:
        transformers.AutoConfig.from_pretrained("openai/whisper-tiny")
    except OSError:
        pytest.skip("the Hugging Face hub cannot be reached")
    return FeatureSettings("hf:openai/whisper-tiny")


def test_whisper_on_30_seconds_is_the_librarys_encoder(transformers, whisper):
    samples = noise(30)
    inputs = transformers.AutoFeatureExtractor.from_pretrained("openai/whisper-tiny")(samples, return_tensors="pt")
    encoder = transformers.WhisperModel.from_pretrained("openai/whisper-tiny").encoder.requires_grad_(False)
    expected = pooled(encoder(inputs.input_features, output_hidden_states=True).hidden_states)
    np.testing.assert_allclose(embeddings.compute(samples, whisper), expected, atol=1e-3)


def test_whisper_sees_only_the_clip(whisper):
    assert [layer.shape for layer in embeddings._model(whisper.name).layers(noise(1))] == [(50, 384)] * 5
    names = embeddings.names(whisper)
    assert (len(set(names)), names[17], names[-1]) == (5 * 2 * 384, "layer00_017_mean", "layer04_383_std")


@pytest.mark.parametrize("model_type", ["wav2vec2", "hubert", "wavlm", "data2vec-audio", "unispeech", "unispeech-sat"])
def test_the_wav2vec2_family_is_pooled_layer_by_layer(transformers, tmp_path, model_type):
    settings, samples = save_random(transformers, model_type, tmp_path), noise(1)
    inputs = transformers.Wav2Vec2FeatureExtractor()(samples, return_tensors="pt").input_values
    model = transformers.AutoModel.from_pretrained(tmp_path).requires_grad_(False)
    expected = pooled(model(inputs, output_hidden_states=True).hidden_states)
    np.testing.assert_allclose(embeddings.compute(samples, settings), expected, atol=1e-4)
    assert len(embeddings.names(settings)) == expected.size


@pytest.mark.parametrize("model", ["whisper", "wav2vec2"])
def test_short_and_silent_clips_give_the_same_finite_values_in_any_thread(model, request):
    settings = request.getfixturevalue(model)
    clips = [noise(0.025), 0 * noise(0.3), *(noise(0.1 * tenths, seed=tenths) for tenths in range(1, 7))]
    alone, together = (thread_map(lambda clip: embeddings.compute(clip, settings), clips, count) for count in (1, 4))
    assert np.array_equal(alone, together)
    assert np.isfinite(alone).all()


def test_a_long_clip_is_pooled_over_equal_windows(wav2vec2, monkeypatch):
    monkeypatch.setattr(embeddings, "WINDOW_SECONDS", 1)
    halves = [noise(0.75), np.sin(np.arange(12000, dtype=np.float32) / 9)]
    means, deviations = np.reshape([embeddings.compute(half, wav2vec2) for half in halves], (2, 3, 2, 16)).transpose(
        2, 0, 1, 3
    )
    expected = np.stack([means.mean(axis=0), np.sqrt(np.mean(deviations**2, axis=0) + means.var(axis=0))], axis=1)
    np.testing.assert_allclose(embeddings.compute(np.concatenate(halves), wav2vec2)[0], expected.ravel(), atol=1e-5)


def test_audio_is_brought_to_the_models_rate(wav2vec2):
    def at(rate):
        tone = np.float32(np.sin(2 * np.pi * 330 * np.arange(rate) / rate) * np.hanning(rate))
        return embeddings.compute(tone, FeatureSettings(wav2vec2.name, rate))

    np.testing.assert_allclose(at(44100), at(16000), atol=1e-2)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model_type": "bert"}, "is a bert model; choose one of"),
        ({"num_hidden_layers": 3}, "lacks the weights encoder.layers.2"),
        ({"model_type": "custom", "auto_map": {"AutoConfig": "custom.Config"}}, "could not be loaded"),
    ],
)
def test_an_unusable_folder_is_refused_and_its_code_is_not_run(folder, tmp_path, changes, message):
    config = shutil.copytree(folder, tmp_path / "copy") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | changes))
    config.with_name("custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    with pytest.raises(ParaboostError, match=message):
        embeddings.names(FeatureSettings(f"hf:{config.parent}"))
    assert not (tmp_path / "ran").exists()


def test_an_unknown_model_is_named(transformers, tmp_path):
    with pytest.raises(ParaboostError, match=r"absent could not be loaded.*such as hf:openai/whisper-base"):
        embeddings.names(FeatureSettings(f"hf:{tmp_path}/absent"))


def test_without_the_extra_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ParaboostError, match=r"paraboost\[embeddings\]"):
        embeddings.names(FeatureSettings("hf:any/model"))


def test_the_revision_follows_a_folders_files(tmp_path):
    seen = []
    for weights in (b"first", b"second"):
        (tmp_path / "model.safetensors").write_bytes(weights)
        seen += [embeddings.revision(f"hf:{tmp_path}") for _ in range(2)]
    assert seen[0] == seen[1] != seen[2] == seen[3]


def test_the_revision_needs_no_torch():
    code = "import sys; from paraboost.features.embeddings import revision; revision('hf:a/b'); "
    assert subprocess.run([sys.executable, "-c", code + "sys.exit('torch' in sys.modules)"]).returncode == 0
