"""The public corpora that we can download, and the labels that their file names carry."""

import re
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class PublicCorpus:
    title: str
    citation: str
    url: str
    md5: str
    example: str  # a file's name, for messages
    pattern: re.Pattern[str]  # of a file's name without its ending
    labels: Callable[[dict[str, str]], dict[str, str]]  # from the pattern's groups

    def labels_of(self, clip: str) -> dict[str, str]:
        return self.labels(next(self.pattern.finditer(clip)).groupdict())


EMODB_EMOTIONS = {  # emotion, arousal, valence
    "W": ("anger", "high", "negative"),
    "L": ("boredom", "low", "negative"),
    "E": ("disgust", "low", "negative"),
    "A": ("fear", "high", "negative"),
    "F": ("happiness", "high", "positive"),
    "T": ("sadness", "low", "negative"),
    "N": ("neutral", "low", "undefined"),
}
EMODB_MEN = ("03", "10", "11", "12", "15")
EMODB_HELD_OUT = {"11": "dev", "13": "dev", "12": "test", "14": "test", "15": "test", "16": "test"}

RAVDESS_EMOTIONS = ("neutral", "calm", "happy", "sad", "angry", "fearful", "disgust", "surprised")
RAVDESS_FOLDS = "154246433212625565311634"  # EmoBox's, for speakers 1 to 24
RAVDESS_HELD_OUT = {"4": "dev", "5": "test", "6": "test"}  # by fold


def _emodb_labels(name: dict[str, str]) -> dict[str, str]:
    speaker = name["speaker"]
    return {
        "speaker": speaker,
        "sex": "male" if speaker in EMODB_MEN else "female",
        "partition": EMODB_HELD_OUT.get(speaker, "train"),
        **dict(zip(("emotion", "arousal", "valence"), EMODB_EMOTIONS[name["emotion"]], strict=True)),
    }


def _ravdess_labels(name: dict[str, str]) -> dict[str, str]:
    number = int(name["speaker"])
    fold = RAVDESS_FOLDS[number - 1]
    return {
        "speaker": name["speaker"],
        "sex": "male" if number % 2 else "female",
        "fold": fold,
        "partition": RAVDESS_HELD_OUT.get(fold, "train"),
        "emotion": RAVDESS_EMOTIONS[int(name["emotion"]) - 1],
    }


PUBLIC_CORPORA = {
    "emodb": PublicCorpus(
        "EmoDB",
        "Burkhardt et al., 2005",
        "https://zenodo.org/records/7447302/files/emodb.zip",
        "9d21362dbc5676ef3ab4745d83ced0db",
        "03a01Fa.wav",
        re.compile(r"(?P<speaker>\d\d)[ab]\d\d(?P<emotion>[WLEAFTN])[a-z]"),
        _emodb_labels,
    ),
    "ravdess": PublicCorpus(
        "RAVDESS",
        "Livingstone and Russo, 2018",
        "https://zenodo.org/records/1188976/files/Audio_Speech_Actors_01-24.zip",
        "bc696df654c87fed845eb13823edef8a",
        "03-01-06-01-02-01-12.wav",
        # 03-01 is speech without video; the corpus also has song.
        re.compile(r"03-01-(?P<emotion>0[1-8])-\d\d-\d\d-\d\d-(?P<speaker>0[1-9]|1\d|2[0-4])"),
        _ravdess_labels,
    ),
}
