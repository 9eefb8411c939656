"""The demo's corpus. It is synthetic: each label column moves its own properties of a generated voice.

emotion                  pitch and loudness
typicality, diagnosis    voice quality: breath noise, or jitter and shimmer
conflict                 speaking rate
mood                     formants and brightness; most clips are neutral
events                   laughter and fillers among the syllables
"""

from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from paraboost.core.spreadsheet import write_csv
from paraboost.ingest.builtin.voices import RATE, SOUNDS, Voice, utterance

SEED = 2013
PARTITIONS = ("train",) * 10 + ("dev",) * 4 + ("test",) * 6  # one for each speaker
CLIPS_A_SPEAKER = 16
SPEECH_SECONDS = 1.4
EVENT_CHANCE = 0.3  # for each kind of event, in each clip

EMOTIONS = {"sad": (-4, -5), "calm": (2, -4), "angry": (-1, 5), "happy": (6, 3)}  # semitones, dB
DIAGNOSES = {"typical": (1, 1), "breathy": (5, 1), "rough": (1, 5)}  # factors on breath and on irregularity
MOODS = {"neutral": (1.0, 1.0), "cheerful": (1.12, 1.5), "gloomy": (0.9, 0.6)}  # factors on formants and brightness
ROOMS = {"quiet": -66, "noisy": -56}  # dB of noise
# What each speaker says, dealt out in a different order for each column so that the columns are independent.
DECKS = {
    "emotion": list(EMOTIONS) * 4,
    "diagnosis": ["typical"] * 8 + ["breathy", "rough"] * 4,
    "mood": ["neutral"] * 11 + ["cheerful"] * 3 + ["gloomy"] * 2,
}


def _speaker(rng: np.random.Generator) -> Voice:
    return Voice(
        pitch=150 * rng.lognormal(0, 0.07),
        level=rng.normal(-30, 1),
        jitter=0.004,
        shimmer=0.03,
        breath=0.1 * rng.lognormal(0, 0.15),
        formants=rng.lognormal(0, 0.02),
        brightness=500 * rng.lognormal(0, 0.1),
        syllable=0.22 * rng.lognormal(0, 0.04),
    )


def _as_labelled(speaker: Voice, labels: dict[str, Any], rng: np.random.Generator) -> Voice:
    """The speaker's voice in one clip. Every property also strays by chance, so that the classes overlap."""
    semitones, decibels = EMOTIONS[labels["emotion"]]
    breath, irregularity = np.multiply(DIAGNOSES[labels["diagnosis"]], rng.lognormal(0, 0.4, 2))
    formants, brightness = MOODS[labels["mood"]]
    return Voice(
        pitch=speaker.pitch * 2 ** (rng.normal(semitones, 1.2) / 12),
        level=speaker.level + rng.normal(decibels, 2.2),
        jitter=speaker.jitter * irregularity,
        shimmer=speaker.shimmer * irregularity,
        breath=speaker.breath * breath,
        formants=speaker.formants * formants * rng.lognormal(0, 0.035),
        brightness=speaker.brightness * brightness * rng.lognormal(0, 0.2),
        syllable=speaker.syllable * np.exp(-0.04 * labels["conflict"]) * rng.lognormal(0, 0.05),
    )


def _rows(number: int, rng: np.random.Generator) -> list[dict[str, Any]]:
    """One speaker's rows of the table."""
    speaker = f"voice{number + 1:02}"
    dealt = {column: rng.permutation(deck).tolist() for column, deck in DECKS.items()}
    return [
        {
            "file": f"audio/synthetic_{speaker}_{clip + 1:02}.wav",
            "speaker": speaker,
            "partition": PARTITIONS[number],
            "room": list(ROOMS)[number % len(ROOMS)],
            "typicality": "typical" if dealt["diagnosis"][clip] == "typical" else "atypical",
            **{column: labels[clip] for column, labels in dealt.items()},
            "conflict": round(rng.uniform(-10, 10), 1),
        }
        for clip in range(CLIPS_A_SPEAKER)
    ]


def write_demo(folder: Path) -> None:
    """Write `audio/`, `clips.csv` and `events.csv`."""
    (folder / "audio").mkdir()
    rng = np.random.default_rng(SEED)
    clips, events = [], []
    for number in range(len(PARTITIONS)):
        speaker = _speaker(rng)
        for row in _rows(number, rng):
            interjections = [sound for sound in SOUNDS if rng.random() < EVENT_CHANCE]
            samples, found = utterance(_as_labelled(speaker, row, rng), SPEECH_SECONDS, interjections, rng)
            samples += rng.normal(0, 10 ** (ROOMS[row["room"]] / 20), len(samples))
            soundfile.write(folder / row["file"], samples.clip(-1, 1), RATE, "PCM_16")
            clips.append(row)
            events += [(row["file"], round(start, 3), round(end, 3), label) for start, end, label in found]
    write_csv(folder / "clips.csv", list(clips[0]), [list(row.values()) for row in clips])
    write_csv(folder / "events.csv", ["file", "start", "end", "label"], events)
