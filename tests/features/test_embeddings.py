import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from tiny_encoders import hub_or_skip, noise, save_whisper

from paraboost.core.errors import ParaboostError
from paraboost.features import embeddings
from paraboost.features.computing import compute_samples, feature_names
from paraboost.features.sets import FeatureSettings, feature_set
from paraboost.features.store import store_name
from paraboost.kernels.threads import thread_map

TINY = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
TINY |= {"conv_dim": (8,) * 7, "num_conv_pos_embeddings": 4, "num_conv_pos_embedding_groups": 2}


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
    return hub_or_skip(FeatureSettings("hf:openai/whisper-tiny"))


def test_whisper_on_30_seconds_is_the_librarys_encoder(transformers, whisper):
    samples = noise(30)
    inputs = transformers.AutoFeatureExtractor.from_pretrained("openai/whisper-tiny")(samples, return_tensors="pt")
    encoder = transformers.WhisperModel.from_pretrained("openai/whisper-tiny").encoder.requires_grad_(False)
    expected = pooled(encoder(inputs.input_features, output_hidden_states=True).hidden_states)
    np.testing.assert_allclose(compute_samples(samples, whisper), expected, atol=1e-3)


def test_whisper_sees_only_the_clip(whisper):
    assert [layer.shape for layer in feature_set(whisper.name).encoder(whisper).layers(noise(1))] == [(50, 384)] * 5
    names = feature_names(whisper)
    assert (len(set(names)), names[17], names[-1]) == (5 * 2 * 384, "layer00_017_mean", "layer04_383_std")


@pytest.mark.parametrize("model_type", ["wav2vec2", "hubert", "wavlm", "data2vec-audio", "unispeech", "unispeech-sat"])
def test_the_wav2vec2_family_is_pooled_layer_by_layer(transformers, tmp_path, model_type):
    settings, samples = save_random(transformers, model_type, tmp_path), noise(1)
    inputs = transformers.Wav2Vec2FeatureExtractor()(samples, return_tensors="pt").input_values
    model = transformers.AutoModel.from_pretrained(tmp_path).requires_grad_(False)
    expected = pooled(model(inputs, output_hidden_states=True).hidden_states)
    np.testing.assert_allclose(compute_samples(samples, settings), expected, atol=1e-4)
    assert len(feature_names(settings)) == expected.size


@pytest.mark.parametrize("model", ["whisper", "wav2vec2"])
def test_short_and_silent_clips_give_the_same_finite_values_in_any_thread(model, request):
    settings = request.getfixturevalue(model)
    clips = [noise(0.025), 0 * noise(0.3), *(noise(0.1 * tenths, seed=tenths) for tenths in range(1, 7))]
    alone, together = (thread_map(lambda clip: compute_samples(clip, settings), clips, count) for count in (1, 4))
    assert np.array_equal(alone, together)
    assert np.isfinite(alone).all()


def test_a_long_clip_is_pooled_over_equal_windows(wav2vec2, monkeypatch):
    monkeypatch.setattr(feature_set(wav2vec2.name).encoder(wav2vec2), "window_samples", 16000)
    halves = [noise(0.75), np.sin(np.arange(12000, dtype=np.float32) / 9)]
    means, deviations = np.reshape([compute_samples(half, wav2vec2) for half in halves], (2, 3, 2, 16)).transpose(
        2, 0, 1, 3
    )
    expected = np.stack([means.mean(axis=0), np.sqrt(np.mean(deviations**2, axis=0) + means.var(axis=0))], axis=1)
    np.testing.assert_allclose(compute_samples(np.concatenate(halves), wav2vec2)[0], expected.ravel(), atol=1e-5)


def test_audio_is_brought_to_the_models_rate(wav2vec2):
    def at(rate):
        tone = np.float32(np.sin(2 * np.pi * 330 * np.arange(rate) / rate) * np.hanning(rate))
        return compute_samples(tone, FeatureSettings(wav2vec2.name, rate))

    np.testing.assert_allclose(at(44100), at(16000), atol=1e-2)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model_type": "bert"}, "is a bert model, not one of"),
        ({"num_hidden_layers": 3}, "lacks the weights encoder.layers.2"),
        ({"model_type": "custom", "auto_map": {"AutoConfig": "custom.Config"}}, "could not be loaded"),
    ],
)
def test_an_unusable_folder_is_refused_and_its_code_is_not_run(folder, tmp_path, changes, message):
    config = shutil.copytree(folder, tmp_path / "copy") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | changes))
    config.with_name("custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    with pytest.raises(ParaboostError, match=message):
        feature_names(FeatureSettings(f"hf:{config.parent}"))
    assert not (tmp_path / "ran").exists()


def test_an_unknown_model_is_named(transformers, tmp_path):
    with pytest.raises(ParaboostError, match=r"absent could not be loaded.*such as hf:openai/whisper-base"):
        feature_names(FeatureSettings(f"hf:{tmp_path}/absent"))


def test_without_the_extra_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ParaboostError, match=r"\.\[embeddings\]"):
        feature_names(FeatureSettings("hf:any/model"))


def test_an_old_transformers_is_refused_before_any_work(wav2vec2, monkeypatch):
    monkeypatch.setattr(embeddings.metadata, "version", lambda _: "5.3.1")
    with pytest.raises(ParaboostError, match=r"transformers 5\.4 or newer, not 5\.3\.1"):
        wav2vec2.resolved()


@pytest.mark.parametrize("changes", [{"chunk_length": 1}, {}])
def test_a_whisper_with_a_short_window_hears_the_whole_clip(transformers, tmp_path, changes):
    settings = FeatureSettings(f"hf:{save_whisper(tmp_path, **changes)}")
    samples = noise(5.5)
    for start in range(0, len(samples), 8000):
        changed = samples.copy()
        changed[start : start + 8000] /= 10
        assert not np.allclose(compute_samples(changed, settings), compute_samples(samples, settings), atol=1e-3)


def test_changed_weights_change_the_identity_and_the_values(transformers, tmp_path):
    seen = [save_random(transformers, "wav2vec2", tmp_path).resolved()]
    values = compute_samples(noise(1), seen[0])
    seen.append(save_random(transformers, "wav2vec2", tmp_path).resolved())
    assert seen[0].identity != seen[1].identity == seen[1].resolved().identity
    assert not np.allclose(compute_samples(noise(1), seen[1]), values)


def test_a_gpus_values_have_their_own_store_and_no_cpu_fills_it(wav2vec2):
    if pytest.importorskip("torch").cuda.is_available():
        pytest.skip("this machine has a GPU")
    cpu, gpu = (
        FeatureSettings.configured(wav2vec2.name, 16000, {"hf:": {"device": device}}).resolved()
        for device in ("cpu", "cuda")
    )
    assert store_name(cpu) != store_name(gpu)
    with pytest.raises(ParaboostError, match="give the job a GPU"):
        compute_samples(noise(1), gpu)
    assert feature_set(gpu.name).options_for_predicting(gpu.options) == cpu.options
    union = FeatureSettings.configured(f"compare+{gpu.name}", 16000, {"hf:": gpu.options})
    assert feature_set(union.name).options_for_predicting(union.options) == {"members": [{}, cpu.options]}


def test_checking_a_model_does_not_import_torch(folder):
    code = f"import sys; from paraboost.features.sets import FeatureSettings as S; S({f'hf:{folder}'!r}).resolved(); "
    assert subprocess.run([sys.executable, "-c", code + "sys.exit('torch' in sys.modules)"]).returncode == 0
