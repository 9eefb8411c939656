"""`paraboost init`: write a config for a corpus."""

import argparse

from paraboost.features.advice import FOR_CLIPS, FOR_EVENTS, describe_costs
from paraboost.ingest.init.draft import FeatureAdvice
from paraboost.ingest.init.initialising import initialise


def main(arguments: argparse.Namespace) -> int:
    advice = FeatureAdvice(FOR_CLIPS, FOR_EVENTS, describe_costs)
    print("\n".join(initialise(arguments.corpus, arguments.output, advice)))
    return 0
