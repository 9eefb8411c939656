"""Loading and running pretrained speech encoders. Only this module imports PyTorch."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from paraboost.core.errors import ParaboostError, listing
from paraboost.features.embeddings import EMBEDDING_PREFIX

WHISPER = "whisper"
MODEL_TYPES = (WHISPER, "wav2vec2", "hubert", "wavlm", "data2vec-audio", "unispeech", "unispeech-sat")
SHORTEST_SAMPLES = 400  # one frame of any of them


class SpeechModel:
    def __init__(self, source: str) -> None:
        """`source` is a folder, or a name on the Hugging Face hub with an optional `@revision`."""
        self._source = source
        transformers.logging.set_verbosity_error()  # leaving out a checkpoint's head or decoder is no news
        transformers.logging.disable_progress_bar()
        config = self._read(transformers.AutoConfig)
        if config.model_type not in MODEL_TYPES:
            raise self._error(f"is a {config.model_type} model; choose one of the types {', '.join(MODEL_TYPES)}")
        self._is_whisper = config.model_type == WHISPER
        self._prepare = self._read(transformers.AutoFeatureExtractor)
        self._device = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else "cpu"
        self._encoder = self._read_encoder(config).to(self._device).eval()
        self.rate: int = self._prepare.sampling_rate
        self.shape: tuple[int, int] = (config.num_hidden_layers + 1, config.hidden_size)  # layers, units

    def layers(self, samples: np.ndarray) -> list[np.ndarray]:
        """(frames, units) for the first transformer layer's input and for every layer's output."""
        torch.set_num_threads(1)  # sums would round differently for each count; clips run side by side instead
        samples = np.pad(samples, (0, max(0, SHORTEST_SAMPLES - len(samples))))
        prepared = self._prepare(samples, sampling_rate=self.rate, padding="longest", return_tensors="pt")
        inputs = prepared[self._prepare.model_input_names[0]].to(self._device)
        with torch.inference_mode():
            if self._is_whisper:
                states = self._whisper_states(inputs)
            else:
                states = self._encoder(inputs, output_hidden_states=True).hidden_states
        return [state[0].cpu().numpy() for state in states]

    def _whisper_states(self, spectrogram: Any) -> list[Any]:
        """The encoder's own forward pass insists on 30 s, so its parts are called here."""
        encoder, gelu = self._encoder, torch.nn.functional.gelu
        frames = gelu(encoder.conv2(gelu(encoder.conv1(spectrogram)))).transpose(1, 2)
        states = [frames + encoder.embed_positions.weight[: frames.shape[1]]]
        for layer in encoder.layers:
            states.append(layer(states[-1], attention_mask=None))
        return [*states[:-1], encoder.layer_norm(states[-1])]

    def _read_encoder(self, config: Any) -> Any:
        if self._is_whisper:
            config.decoder_layers = 0
        model, found = self._read(transformers.AutoModel, config=config, dtype=torch.float32, output_loading_info=True)
        # transformers fills missing weights at random, which would pass for features.
        lacking = [key for key in found["missing_keys"] if not key.startswith(("decoder.", "masked_spec_embed"))]
        if lacking:
            raise self._error(f"lacks the weights {listing(sorted(lacking))}; choose a complete checkpoint")
        return model.encoder if self._is_whisper else model

    def _read(self, loader: Any, **options: Any) -> Any:
        name, _, pinned = (self._source, "", "") if Path(self._source).is_dir() else self._source.partition("@")
        try:
            return loader.from_pretrained(name, revision=pinned or "main", trust_remote_code=False, **options)
        except Exception as error:  # the hub, JSON, safetensors and torch each raise their own kinds
            reason = str(error).strip().partition("\n")[0]
            raise self._error(
                f"could not be loaded ({reason}); give a model on the Hugging Face hub, "
                f"such as {EMBEDDING_PREFIX}openai/whisper-base, or a folder that holds one"
            ) from error

    def _error(self, problem: str) -> ParaboostError:
        return ParaboostError(f"features: {EMBEDDING_PREFIX}{self._source} {problem}")
