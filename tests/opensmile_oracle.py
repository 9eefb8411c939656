"""openSMILE's values, for tests and benchmarks to compare with. The product never imports it."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import opensmile
import soundfile
from opensmile.core.lib import OpenSMILE

SETS = {
    "compare": opensmile.FeatureSet.ComParE_2016,
    "compare13": opensmile.FeatureSet.IS13,
    "egemaps": opensmile.FeatureSet.eGeMAPSv02,
}
FRAMES_CONFIG = Path(opensmile.__file__).parent / "core" / "config" / "is09-13" / "IS13_ComParE_Voc.conf"


@cache
def extractor(name, level="func"):
    return opensmile.Smile(SETS[name], level)


def values(samples, rate, name="compare", level="func"):
    """Rows by columns; `level` may name an intermediate stage."""
    return extractor(name, level).process(samples, rate)[2]


def run_frames141(audio, arff="?"):
    """This set has no entry in the Python package, and runs only from file to file. "?" writes nothing."""
    smile = OpenSMILE()
    smile.initialize(str(FRAMES_CONFIG), {"inputfile": str(audio), "output": str(arff)}, loglevel=0)
    smile.run()
    smile.free()


def frames141(samples, rate):
    """The names and the rows, with a window of five frames."""
    with tempfile.TemporaryDirectory() as folder:
        audio, arff = Path(folder, "clip.wav"), Path(folder, "clip.arff")
        soundfile.write(audio, np.trunc(samples * 32768).astype(np.int16), rate)
        run_frames141(audio, arff)
        header, rows = arff.read_text().split("@data")
    names = [line.split()[1] for line in header.splitlines() if line.startswith("@attribute")]
    return names[2:-1], np.array([row.split(",")[2:-1] for row in rows.split()], np.float32)


def correlations(ours, theirs):
    """Pearson's r of each column that varies in `theirs`."""
    varying = np.ptp(theirs, axis=0) > 0
    a, b = (side[:, varying] - side[:, varying].mean(axis=0, dtype=np.float64) for side in (ours, theirs))
    return (a * b).sum(axis=0) / np.sqrt(np.maximum((a * a).sum(axis=0) * (b * b).sum(axis=0), 1e-300))
