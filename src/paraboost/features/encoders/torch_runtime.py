"""Running a speech encoder with PyTorch and transformers. Only this module imports them."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from paraboost.core.errors import ParaboostError, listing

WINDOW_SECONDS = 30  # the most that Whisper can take; the others' time and memory grow with the square of it


class TorchEncoder:
    def __init__(self, folder: Path, device: str) -> None:
        transformers.logging.set_verbosity_error()  # leaving out a checkpoint's head or decoder is no news
        transformers.logging.disable_progress_bar()
        self._folder, self._device = folder, device
        config = self._read(transformers.AutoConfig)
        self._is_whisper = config.model_type == "whisper"
        self._prepare = self._read(transformers.AutoFeatureExtractor)
        self._encoder = self._read_encoder(config).to(device).eval()
        self.rate: int = self._prepare.sampling_rate
        self.shape: tuple[int, int] = (config.num_hidden_layers + 1, config.hidden_size)
        self.window_samples: int = WINDOW_SECONDS * self.rate
        if self._is_whisper:
            self.window_samples = config.max_source_positions * 2 * self._prepare.hop_length

    def layers(self, samples: np.ndarray) -> list[np.ndarray]:
        """(frames, units) for the first transformer layer's input and for every layer's output."""
        torch.set_num_threads(1)  # sums would round differently for each count; clips run side by side instead
        # Left to itself, Whisper's preprocessor cuts off whatever follows its `chunk_length`.
        prepared = self._prepare(
            samples, sampling_rate=self.rate, padding="longest", truncation=False, return_tensors="pt"
        )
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
            raise ParaboostError(f"it lacks the weights {listing(sorted(lacking))}")
        return model.encoder if self._is_whisper else model

    def _read(self, loader: Any, **options: Any) -> Any:
        return loader.from_pretrained(self._folder, local_files_only=True, trust_remote_code=False, **options)


def has_device(device: str) -> bool:
    """Whether PyTorch can compute on this kind of device here."""
    return device == "cpu" or (
        torch.accelerator.is_available() and torch.accelerator.current_accelerator().type == device
    )
