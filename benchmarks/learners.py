"""MFCCs, the DNN, GBDT and the linear learners, beside their peers. Name parts to run only those."""

import sys
import time
from dataclasses import asdict
from importlib.util import find_spec
from itertools import pairwise

import numpy as np
import soundfile
from commands import CORPORA, read_rows
from measure import best_seconds, print_row
from threadpoolctl import threadpool_limits

from paraboost.core.examples import Examples
from paraboost.core.types import DEFAULT_RATE
from paraboost.features.sets import FeatureSettings, feature_set
from paraboost.kernels.threads import available_cores
from paraboost.learners.dnn import DnnOptions
from paraboost.learners.interface import Training
from paraboost.learners.table import LEARNERS, load_learner

EMODB = CORPORA / "emodb"
CORES = available_cores()
CLOCK = time.perf_counter if CORES > 1 else time.process_time
# The 2018 paper's corpus: 10,627 clips in 9.2 hours. Its rarest class has 125 training clips, its commonest 2287.
PAPER_CLIPS, CLIP_SECONDS = 10_627, 9.2 * 3600 / 10_627
UNDER_SAMPLED, OVER_SAMPLED = (4 * clips * round(100 * CLIP_SECONDS) for clips in (125, 2287))


def noise_clips(count: int) -> np.ndarray:
    return np.random.default_rng(0).normal(0, 0.1, (count, round(CLIP_SECONDS * DEFAULT_RATE))).astype(np.float32)


def training_of(examples: Examples, labels: np.ndarray, threads: int = CORES) -> Training:
    everything = np.arange(len(labels))
    return Training(examples, labels, int(labels.max()) + 1, True, [0], [everything], threads)


def synthetic(rows: int, columns: int, classes: int, context: int = 0, threads: int = CORES) -> Training:
    """Overlapping classes, with features that are correlated with each other and from row to row, as speech's are."""
    random, factors = np.random.default_rng(0), min(columns, 100)
    labels = np.arange(rows + 2 * context) // 10 % classes
    hidden = random.standard_normal((len(labels), factors), np.float32)
    hidden += np.roll(hidden, 1, axis=0) + 0.3 * random.standard_normal((classes, factors), np.float32)[labels]
    values = hidden @ (random.standard_normal((factors, columns)) / np.arange(1, factors + 1)[:, None]).astype("f4")
    values += random.standard_normal(values.shape, np.float32)
    examples = Examples(values, context + np.arange(rows), context)
    return training_of(examples, labels[examples.rows], threads)


def fit(name: str, training: Training, **changes: object) -> tuple[list, list[float]]:
    learner, options = load_learner(name), asdict(LEARNERS[name].options(**changes))
    return learner.fit(training, options, learner.stops(options)), learner.stops(options)


def fit_seconds(name: str, training: Training, **changes: object) -> float:
    fit(name, synthetic(30, 40, 2), **changes)  # imports and compiles
    return best_seconds(lambda: fit(name, training, **changes), 1, CLOCK)


def time_mfcc() -> None:
    import librosa

    def peer(clip: np.ndarray) -> np.ndarray:
        static = librosa.feature.mfcc(y=clip, sr=DEFAULT_RATE, n_mfcc=13, n_mels=24, n_fft=320, hop_length=160)
        return np.vstack([static, librosa.feature.delta(static), librosa.feature.delta(static, order=2)])

    clips, settings = noise_clips(200), FeatureSettings.with_defaults("mfcc")
    ours, theirs = (
        best_seconds(lambda job=job: [job(clip) for clip in clips]) * PAPER_CLIPS / len(clips)
        for job in (lambda clip: feature_set("mfcc").compute(clip, settings), peer)
    )
    print_row("denoised MFCCs of 9.2 hours, one core, from 200 clips", ours, "s", "librosa, not denoised", theirs)


def time_linear() -> None:
    clips, frames = synthetic(1200, 6373, 8, threads=1), synthetic(230_000, 141, 3, context=8)
    for name in ("svm", "logistic"):
        print_row(f"{name}, every C, 1200 x 6373, 8 classes, one core", fit_seconds(name, clips), "s")
        print_row(f"{name}, every C, 230,000 x 2397, 3 classes, {CORES} cores", fit_seconds(name, frames), "s")


def time_gbdt() -> None:
    print_row(f"gbdt, {UNDER_SAMPLED:,} x 39, 4 classes", fit_seconds("gbdt", synthetic(UNDER_SAMPLED, 39, 4)), "s")


def emodb_frames(partition: str) -> tuple[np.ndarray, np.ndarray]:
    """Every tenth MFCC frame of the 2018 paper's four emotions."""
    emotions, settings = ["anger", "happiness", "neutral", "sadness"], FeatureSettings.with_defaults("mfcc")
    table = read_rows(EMODB / "clips.csv")
    clips = [clip for clip in table if clip["partition"] == partition and clip["emotion"] in emotions]
    rows = [
        feature_set("mfcc").compute(soundfile.read(EMODB / clip["file"], dtype="float32")[0], settings)[::10]
        for clip in clips
    ]
    return np.vstack(rows), np.repeat([emotions.index(clip["emotion"]) for clip in clips], [len(one) for one in rows])


def compare_gbdt_with_the_exact_booster() -> None:
    from sklearn.ensemble import GradientBoostingClassifier
    from sklearn.metrics import balanced_accuracy_score
    from sklearn.utils import compute_sample_weight

    if not EMODB.is_dir():
        return print(f"skipped the exact booster: there is no {EMODB}", file=sys.stderr)
    (values, labels), (unseen, truth) = emodb_frames("train"), emodb_frames("dev")
    training, exact = training_of(Examples.of(values), labels, threads=1), GradientBoostingClassifier(random_state=0)
    exact_seconds = best_seconds(lambda: exact.fit(values, labels, compute_sample_weight("balanced", labels)), 1)
    *_, margins = load_learner("gbdt").logits(fit("gbdt", training)[0], Examples.of(unseen), [100], 1)
    ours, theirs = (balanced_accuracy_score(truth, guess) for guess in (margins[0].argmax(1), exact.predict(unseen)))
    job, peer = f"gbdt, {len(values)} EmoDB frames (dev frame UAR {ours:.1%})", f"the exact booster ({theirs:.1%})"
    print_row(job, fit_seconds("gbdt", training), "s", peer, exact_seconds)


def torch_epoch_seconds(training: Training, batch: int) -> float:
    import torch

    torch.set_num_threads(CORES)
    widths = [training.examples.width, *DnnOptions.widths]
    hidden = [(torch.nn.Linear(*pair), torch.nn.ReLU(), torch.nn.Dropout(0.2)) for pair in pairwise(widths)]
    network = torch.nn.Sequential(*sum(hidden, ()), torch.nn.Linear(widths[-1], training.classes), torch.nn.Softmax(1))
    adam = torch.optim.Adam(network.parameters(), 0.001, fused=True)
    inputs, targets = torch.from_numpy(training.examples.values), torch.eye(training.classes)[training.labels]

    def epoch() -> None:
        for rows in torch.randperm(len(inputs)).split(batch):
            adam.zero_grad()
            torch.nn.functional.mse_loss(network(inputs[rows]), targets[rows]).backward()
            adam.step()

    return best_seconds(epoch, 2, CLOCK)


def time_dnn() -> None:
    training = synthetic(UNDER_SAMPLED, 39, 4)
    for job, rows, batch in (("under-sampled", UNDER_SAMPLED, 4000), ("over-sampled (estimate)", OVER_SAMPLED, 10_000)):
        ours = fit_seconds("dnn", training, loss="mse", epochs=2, batch=batch) / 2 * rows / UNDER_SAMPLED
        theirs = torch_epoch_seconds(training, batch) * rows / UNDER_SAMPLED if find_spec("torch") else None
        print_row(f"a DNN epoch, {job}, {rows:,} frames, {CORES} cores", ours, "s", "PyTorch", theirs)


# In rising order of memory, since each row shows the peak so far.
PARTS = {
    "mfcc": time_mfcc,
    "gbdt": time_gbdt,
    "exact": compare_gbdt_with_the_exact_booster,
    "linear": time_linear,
    "dnn": time_dnn,
}

if __name__ == "__main__":
    import sklearn  # noqa: F401  (only libraries that are loaded can be limited)

    with threadpool_limits(1):
        for part in sys.argv[1:] or PARTS:
            PARTS[part]()
