"""Small packages laid out like those of ComParE 2013 and 2018, with made-up audio and features."""

import numpy as np
import soundfile

from paraboost.features.naming import compare_names, frames141_names

SIZES = {"train": 24, "devel": 12, "test": 12}
FRAMES = 60  # a clip of Social Signals
EVENTS = [(0, 10, "garbage"), (10, 25, "laughter"), (25, 40, "garbage"), (40, 50, "filler"), (50, FRAMES, "garbage")]

# For each sub-challenge, its label columns, and the labels that its clips take in turn.
EMOTION = {
    "category": ["joy", "anger", "sadness", "relief", "other", "joy"],
    "arousal": ["high", "high", "low", "low", "undefined", "high"],
    "valence": ["pos", "neg", "neg", "pos", "undefined", "pos"],
}
AUTISM = {"typicality": ["TYP", "TYP", "TYP", "ATY", "ATY", "ATY"], "diagnosis": ["TYP"] * 3 + ["PDD", "NOS", "DYS"]}
CONFLICT = {"score": ["-7.5", "-4.25", "-0.5", "1.5", "4", "8.75"], "class": ["low"] * 3 + ["high"] * 3}
AFFECT = {"emotion": ["neutral", "neutral", "neutral", "happy", "sad", "angry"]}
TURNS = 6


def clips():
    """Each clip's name, partition and turn."""
    return [(f"{part}_{at + 1:04}.wav", part, at % TURNS) for part, size in SIZES.items() for at in range(size)]


def _write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")


def _hum(path, pitches, rng, rate=16000, subtype="PCM_16"):
    """A buzz with one pitch for each 10 ms, between quiet edges."""
    phase = 2 * np.pi * np.cumsum(np.repeat(pitches, rate // 100)) / rate * rng.uniform(0.97, 1.03)
    samples = np.hanning(len(phase)) * sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 9)) / 5
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples + rng.normal(0, 0.003, len(phase)), rate, subtype)


def _numbers(kind, width, rng):
    return ",".join(f"{value:.2f}" for value in rng.normal(size=width) + 3 * (np.arange(width) % TURNS == kind))


def _declared(values):
    return "{" + ", ".join(sorted(set(values))) + "}" if values[0].isalpha() else "numeric"


def _clip_arff(path, partition, labels, hidden, width, rng):
    lines = ["@relation openSMILE_features", "@attribute name string"]
    lines += [f"@attribute {name} numeric" for name in compare_names()[:width]]
    lines += [f"@attribute {name} {_declared(values)}" for name, values in labels.items()] + ["@data"]
    for name, _, turn in (clip for clip in clips() if clip[1] == partition):
        cells = ["?" if partition in hidden else values[turn] for values in labels.values()]
        lines.append(",".join([f"'{name}'", _numbers(turn, width, rng), *cells]))
    _write(path, lines)


def clip_package(root, title, labels, parts=("wav", "lab", "arff"), hidden=("test",), width=60, ending="tsv"):
    """`title` is such as ComParE2013_Autism. The partitions in `hidden` have no labels."""
    rng, recent = np.random.default_rng(list(title.encode())), "2018" in title
    if "wav" in parts:
        for name, _, turn in clips():
            form = (44100, "PCM_24") if recent else (16000, "PCM_16")
            _hum(root / "wav" / name, np.full(50, 110 * 1.2**turn), rng, *form)
    if "lab" in parts:
        rows = [[name, *(own[turn] for own in labels.values())] for name, part, turn in clips() if part not in hidden]
        separator = "\t" if ending == "tsv" else ";"
        _write(
            root / "lab" / f"{title}.{ending}", map(separator.join, [["file_name" if recent else "id", *labels], *rows])
        )
    if "arff" in parts:
        for partition in SIZES:
            name = f"{title}{'.ComParE' if recent else ''}.{partition}.arff"
            _clip_arff(root / "arff" / name, partition, labels, hidden, width, rng)
    return root


def signals_package(root, parts=("wav", "lab", "arff"), hidden=("test",)):
    rng, classes = np.random.default_rng(0), ["garbage", "laughter", "filler"]
    kinds = np.concatenate([np.full(end - start, classes.index(label)) for start, end, label in EVENTS])
    named = [(f"S{at + 1:04}", partition) for at, (_, partition, _) in enumerate(clips())]
    for partition in SIZES:
        names = [name for name, own in named if own == partition]
        for name in names if "wav" in parts else []:
            _hum(root / "wav" / f"{name}.wav", 120 + 70 * kinds, rng)
        if "lab" in parts and partition not in hidden:
            spans = [f"{start * 100_000} {end * 100_000} {label}" for start, end, label in EVENTS]
            lines = [line for name in names for line in (f'"*/{name}.lab"', *spans, ".")]
            _write(root / "lab" / f"{partition}.mlf", ["#!MLF!#", *lines])
        if "arff" in parts:
            lines = ["@relation frames", "@attribute name string", "@attribute frameIndex numeric"]
            lines += [f"@attribute {name} numeric" for name in frames141_names()]
            lines += ["@attribute class { garbage, laughter, filler }", "@data"]
            lines += [
                f"'{name}',{frame},{_numbers(kind, 141, rng)},{'?' if partition in hidden else classes[kind]}"
                for name in names
                for frame, kind in enumerate(kinds)
            ]
            _write(root / "arff" / f"ComParE2013_SocialSignals.{partition}.arff", lines)
    return root
