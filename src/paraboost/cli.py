"""The `paraboost` command. It imports a module of `commands/` only to run it, so that `--help` is instant."""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from paraboost import __version__
from paraboost.core.errors import ERROR_PREFIX, INTERRUPTED, ParaboostError, explain

_AUDIO_HELP = "files, folders, a table with a `file` column, or a config"


def _cores(text: str) -> str:
    if text != "all" and not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of cores; give 1 or more, or `all`")
    return text


def _label_pair(text: str) -> tuple[str, str]:
    theirs, _, ours = text.partition("=")
    if not (theirs and ours):
        raise argparse.ArgumentTypeError(f"{text!r} is not a pair of labels; write one such as angry=anger")
    return theirs, ours


def _repeatable(parser: argparse.ArgumentParser, flag: str, metavar: str, help: str, kind: Any = str) -> None:
    parser.add_argument(flag, action="append", default=[], type=kind, metavar=metavar, help=help)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="paraboost", description="Labelled speech in; honest scores, a model and the features that mattered out."
    )
    parser.add_argument("--version", action="version", version=f"paraboost {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        subcommand = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        subcommand.set_defaults(command=name)
        return subcommand

    run = command("run", "run an experiment and write its report")
    run.epilog = "Arguments after `--` go to Snakemake, as in `paraboost run -- --dry-run`."
    check = command("check", "list everything wrong with a config and its corpus")
    for subcommand in (run, check):
        presets = "demo, emodb, ravdess, compare2013 or compare2018; default: ./config.yaml, or else the demo"
        subcommand.add_argument("config", nargs="?", metavar="CONFIG|PRESET", help=f"a config file, or {presets}")
        subcommand.add_argument("--results", type=Path, metavar="DIR", help="the folder for the results")
        subcommand.add_argument("--data", type=Path, metavar="DIR", help="the folder that holds a preset's corpus")
    run.add_argument("--cores", type=_cores, default="all", metavar="N", help="default: all")
    run.add_argument("--profile", help="`slurm`, or the folder of a Snakemake profile")

    init = command("init", "write a config for a corpus")
    init.add_argument("corpus", type=Path, metavar="TABLE_OR_FOLDER", help="a table, or a subfolder for each class")
    init.add_argument("-o", "--output", type=Path, default=Path("config.yaml"), help="default: config.yaml")

    extract = command("extract", "write the features of recordings")
    extract.add_argument("audio", nargs="+", metavar="AUDIO", help=_AUDIO_HELP)
    sets = "compare (default), egemaps, praat, whisper-base, mfcc, frames141, SET/SUBSET, SET+SET, MODULE:FUNCTION ..."
    extract.add_argument("--features", default="compare", metavar="SET", help=sets)
    extract.add_argument("-o", "--output", type=Path, required=True, metavar="OUT", help="a .csv, .arff or .parquet")

    predict = command("predict", "label recordings with an exported model")
    predict.add_argument("model", type=Path, metavar="MODEL", help="results/<task>/model.paraboost")
    predict.add_argument("audio", nargs="+", metavar="AUDIO", help=_AUDIO_HELP)
    predict.add_argument("-o", "--output", type=Path, metavar="OUT", help="a .csv or .TextGrid; default: print a table")
    predict.add_argument("--segment", metavar="pauses|SECONDS", help="cut long recordings, and label each piece")
    predict.add_argument("--explain", action="store_true", help="add the features and families behind each prediction")
    predict.add_argument("--speaker", help="the one speaker of all these recordings")
    predict.add_argument("--unit", metavar="clip", help="a row for each recording, where the model pools a speaker's")
    predict.add_argument("--frames", action="store_true", help="for events: a row every 10 ms, not a row an event")

    evaluate = command("evaluate", "score an exported model on labelled recordings")
    evaluate.add_argument("model", type=Path, metavar="MODEL", help="results/<task>/model.paraboost")
    evaluate.add_argument(
        "table", type=Path, metavar="TABLE", help="with `file`, the labels and any `speaker`; or a config"
    )
    evaluate.add_argument("-o", "--output", type=Path, default="evaluation", metavar="DIR", help="default: evaluation")
    evaluate.add_argument("--events", type=Path, metavar="PATH", help="for a model of events: the true ones")
    _repeatable(evaluate, "--target", "COLUMN", "the column of labels; default: as in training")
    _repeatable(evaluate, "--relabel", "THEIRS=OURS", "the model's name for one of the table's labels", _label_pair)
    _repeatable(evaluate, "--exclude", "LABEL", "a label to leave out")

    segment = command("segment", "find the speech in long recordings")
    segment.add_argument("audio", nargs="+", metavar="AUDIO", help=_AUDIO_HELP)
    segment.add_argument("-o", "--output", type=Path, metavar="OUT", help="a .csv or .TextGrid; default: print a table")
    segment.add_argument("--segment", default="pauses", metavar="pauses|SECONDS", help="where to cut; default: pauses")

    for subcommand in (predict, segment):
        subcommand.add_argument(
            "--textgrids", type=Path, metavar="DIR", help="write a TextGrid for each recording here"
        )
    for subcommand in (predict, evaluate):
        _repeatable(
            subcommand, "--extractor", "MODULE:FUNCTION", "your own function, if the model's features came from it"
        )
    for subcommand in (extract, predict, evaluate, segment):
        _repeatable(subcommand, "--columns", "ROLE=HEADER", "which header of a table means what, such as file=Datei")
        subcommand.add_argument(
            "--audio", dest="audio_folder", metavar="DIR", help="what a table's `file` is relative to"
        )
        subcommand.add_argument(
            "--turns", metavar="PATH", help="TextGrid, ELAN or RTTM files: use only one talker's turns"
        )
        _repeatable(subcommand, "--tier", "NAME", "that talker; or the tier of the events")
        subcommand.add_argument("--corpus", metavar="NAME", help="which corpus, of a config that has several")
        subcommand.add_argument(
            "--force", action="store_true", help="replace a file that is not this command's own output"
        )
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]  # as in our files
    ours, passed_on = list(sys.argv[1:] if argv is None else argv), []
    if ours[:1] == ["run"] and "--" in ours:
        ours, passed_on = ours[: ours.index("--")], ours[ours.index("--") + 1 :]
    arguments = _parser().parse_args(ours or ["--help"])
    arguments.snakemake_arguments = passed_on
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as in a job: we spread clips over the cores ourselves
    atexit.register(gc.freeze)  # looking for garbage among numba's objects would delay the exit by 0.2 s
    try:
        return import_module(f"paraboost.commands.{arguments.command}").main(arguments)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (ParaboostError, OSError, MemoryError) as error:
        print(f"{ERROR_PREFIX}{explain(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
