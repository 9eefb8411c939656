"""How often the paired test calls a difference significant, on simulated speakers."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from simulated_pairs import Pair, significant_share

TRIALS = int(sys.argv[1]) if sys.argv[1:] else 4000
SPEAKERS = (4, 10, 40)
TWO = (0.7, 0.3)
PAIRS = {
    "UAR, 5% of clips differ": Pair(),
    "UAR, 20% differ": Pair(disagreement=0.2),
    "UAR, 5% differ, speakers suit one system": Pair(speaker_spread=2),
    "UAR, 20% differ, speakers suit one system": Pair(disagreement=0.2, speaker_spread=2),
    "the same, 100 clips a speaker": Pair(disagreement=0.2, speaker_spread=2, clips=100),
    "the same, one class a speaker": Pair(disagreement=0.2, speaker_spread=2, shares=TWO, one_class_each=True),
    "UAR, one clip a speaker": Pair(disagreement=0.2, clips=1, shares=TWO, one_class_each=True),
    "AUC, one class a speaker": Pair("auc", 0.2, 2, shares=TWO, one_class_each=True),
    "UAAUC": Pair("uaauc", 0.5, 2, clips=6, shares=TWO),
    "MAE": Pair("mae", 0.5, 2),
    "a real gap of 10 points of UAR": Pair(disagreement=0.2, speaker_spread=0.5, lead=1.15),
}

if __name__ == "__main__":
    print("| simulated pair | " + " | ".join(f"{count} speakers" for count in SPEAKERS) + " |")
    print("|---" * (1 + len(SPEAKERS)) + "|")
    for name, pair in PAIRS.items():
        cells = [f"{significant_share(pair, count, TRIALS):.1%}" for count in SPEAKERS]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
