"""How often the 95% interval holds a fixed classifier's true score, on simulated speakers."""

import math
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from simulated_speakers import Population, coverage

TRIALS = 2000
SPEAKERS = (4, 10, 40)
POPULATIONS = {
    "UAR, 30 clips a speaker": Population(),
    "UAR, speakers all alike": Population(speaker_spread=0),
    "UAR, speakers far apart": Population(speaker_spread=1.5),
    "UAR, a high score": Population(skill=3.3),
    "UAR, one class a speaker": Population(shares=(0.7, 0.3), one_class_each=True),
    "UAR, one clip a speaker": Population(clips=1, shares=(0.5, 0.5), one_class_each=True),
    "UAAUC": Population(metric="uaauc", skill=2, clips=200, shares=(0.85, 0.15)),
    "Pearson": Population(metric="pearson", clips=10),
    "AUC, one clip a speaker": Population(metric="auc", skill=2, clips=1, shares=(0.5, 0.5), one_class_each=True),
    "AUC, one class a speaker": Population(metric="auc", skill=2, clips=10, shares=(0.6, 0.4), one_class_each=True),
    "MAE": Population(metric="mae", clips=10),
    "MAE, one clip a speaker": Population(metric="mae", clips=1),
    "R²": Population(metric="r2", clips=10),
}

if __name__ == "__main__":
    print(
        "| simulated score | true value | "
        + " | ".join(f"{count} speakers: covered, width" for count in SPEAKERS)
        + " |"
    )
    print("|---" * (2 + len(SPEAKERS)) + "|")
    for name, population in POPULATIONS.items():
        found = [coverage(population, count, TRIALS) for count in SPEAKERS]
        cells = ["no interval" if math.isnan(width) else f"{covered:.1%}, {width:.3f}" for covered, width in found]
        print(f"| {name} | {population.true_score():.3f} | {' | '.join(cells)} |", flush=True)
