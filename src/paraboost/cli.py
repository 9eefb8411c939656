"""The `paraboost` command. Each subcommand imports what it needs, so that `--help` is instant."""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from paraboost import __version__
from paraboost.core.errors import ERROR_PREFIX, INTERRUPTED, WARNING_PREFIX, ParaboostError, explain

_AUDIO_HELP = "files, folders, or a table with a `file` column"


def _run(arguments: argparse.Namespace) -> int:
    from paraboost.commands.run import run

    return run(arguments, arguments.snakemake_arguments)


def _init(arguments: argparse.Namespace) -> int:
    from paraboost.features.advice import FOR_CLIPS, FOR_EVENTS, describe_costs
    from paraboost.ingest.init.command import initialise
    from paraboost.ingest.init.draft import FeatureAdvice

    advice = FeatureAdvice(FOR_CLIPS, FOR_EVENTS, describe_costs)
    print("\n".join(initialise(arguments.corpus, arguments.output, advice)))
    return 0


def _check(arguments: argparse.Namespace) -> int:
    from paraboost.commands.run import check

    print("\n".join(check(arguments)))
    return 0


def _name_bad_files(problems: list[str]) -> int:
    for problem in problems:
        print(f"{ERROR_PREFIX}{problem}", file=sys.stderr)
    return int(bool(problems))


def _warn(message: str) -> None:
    print(f"{WARNING_PREFIX}{message}", file=sys.stderr)


def _columns(arguments: argparse.Namespace) -> dict[str, str | None]:
    from paraboost.ingest.table.roles import parse_columns

    return parse_columns(arguments.columns)


def _extract(arguments: argparse.Namespace) -> int:
    from paraboost.commands.feature_writing import extract_to_file

    problems = extract_to_file(
        arguments.audio,
        arguments.features,
        arguments.output,
        columns=_columns(arguments),
        force=arguments.force,
        remark=lambda path, remark: _warn(f"{path}: {remark}"),
    )
    return _name_bad_files(problems)


def _predict(arguments: argparse.Namespace) -> int:
    from paraboost.commands.predict import predict_to_file
    from paraboost.model.predicting import Options

    options = Options(
        speakers=arguments.speaker,
        frames=arguments.frames,
        segment=arguments.segment,
        explain=arguments.explain,
        columns=_columns(arguments),
        functions=arguments.extractor,
        unit=arguments.unit,
    )
    messages = predict_to_file(
        arguments.model,
        arguments.audio,
        arguments.output,
        options,
        textgrids=arguments.textgrids,
        force=arguments.force,
    )
    for note in messages.notes:
        print(f"note: {note}", file=sys.stderr)
    for warning in messages.warnings:
        _warn(warning)
    return _name_bad_files(messages.problems)


def _evaluate(arguments: argparse.Namespace) -> int:
    from paraboost.commands.evaluate.command import evaluate_to_folder
    from paraboost.commands.evaluate.saved_model import Request
    from paraboost.model.storage import load

    request = Request(
        arguments.table,
        target=arguments.target,
        relabel=dict(arguments.relabel),
        exclude=arguments.exclude,
        events=arguments.events,
        columns=_columns(arguments),
        functions=arguments.extractor,
    )
    evaluation, summary = evaluate_to_folder(load(arguments.model), request, arguments.output, arguments.force)
    for warning in evaluation.warnings:
        _warn(warning)
    print(*summary["headline"], f"Report: {arguments.output / 'report.html'}", sep="\n")
    return 0


def _segment(arguments: argparse.Namespace) -> int:
    from paraboost.commands.segment import segment_to_files

    problems, notes = segment_to_files(
        arguments.audio,
        arguments.segment,
        arguments.output,
        textgrids=arguments.textgrids,
        columns=_columns(arguments),
        force=arguments.force,
    )
    for note in notes:
        print(f"note: {note}", file=sys.stderr)
    return _name_bad_files(problems)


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

    def command(name: str, action: object, summary: str) -> argparse.ArgumentParser:
        own = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        own.set_defaults(action=action)
        return own

    run = command("run", _run, "run an experiment and write its report")
    run.epilog = "Arguments after `--` go to Snakemake, as in `paraboost run -- --dry-run`."
    check = command("check", _check, "list everything wrong with a config and its corpus")
    for own in (run, check):
        presets = "demo, emodb, ravdess, compare2013 or compare2018; default: ./config.yaml, or else the demo"
        own.add_argument("config", nargs="?", metavar="CONFIG|PRESET", help=f"a config file, or {presets}")
        own.add_argument("--results", type=Path, metavar="DIR", help="the folder for the results")
        own.add_argument("--data", type=Path, metavar="DIR", help="the folder that holds a preset's corpus")
    run.add_argument("--cores", type=_cores, default="all", metavar="N", help="default: all")
    run.add_argument("--profile", help="`slurm`, or the folder of a Snakemake profile")

    init = command("init", _init, "write a config for a corpus")
    init.add_argument("corpus", type=Path, metavar="TABLE_OR_FOLDER", help="a table, or a subfolder for each class")
    init.add_argument("-o", "--output", type=Path, default=Path("config.yaml"), help="default: config.yaml")

    extract = command("extract", _extract, "write the features of recordings")
    extract.add_argument("audio", nargs="+", metavar="AUDIO", help=_AUDIO_HELP)
    sets = "compare (default), egemaps, praat, whisper-base, mfcc, frames141, SET/SUBSET, SET+SET, MODULE:FUNCTION ..."
    extract.add_argument("--features", default="compare", metavar="SET", help=sets)
    extract.add_argument("-o", "--output", type=Path, required=True, metavar="OUT", help="a .csv, .arff or .parquet")

    predict = command("predict", _predict, "label recordings with an exported model")
    predict.add_argument("model", type=Path, metavar="MODEL", help="results/<task>/model.paraboost")
    predict.add_argument("audio", nargs="+", metavar="AUDIO", help=_AUDIO_HELP)
    predict.add_argument("-o", "--output", type=Path, metavar="OUT", help="a .csv or .TextGrid; default: print a table")
    predict.add_argument("--segment", metavar="pauses|SECONDS", help="cut long recordings, and label each piece")
    predict.add_argument("--explain", action="store_true", help="add the features and families behind each prediction")
    predict.add_argument("--speaker", help="the one speaker of all these recordings")
    predict.add_argument("--unit", metavar="clip", help="a row for each recording, where the model pools a speaker's")
    predict.add_argument("--frames", action="store_true", help="for events: a row every 10 ms, not a row an event")

    evaluate = command("evaluate", _evaluate, "score an exported model on labelled recordings")
    evaluate.add_argument("model", type=Path, metavar="MODEL", help="results/<task>/model.paraboost")
    evaluate.add_argument("table", type=Path, metavar="TABLE", help="with `file`, the labels and, if known, `speaker`")
    evaluate.add_argument("-o", "--output", type=Path, default="evaluation", metavar="DIR", help="default: evaluation")
    evaluate.add_argument("--events", type=Path, metavar="PATH", help="for a model of events: the true ones")
    _repeatable(evaluate, "--target", "COLUMN", "the column of labels; default: as in training")
    _repeatable(evaluate, "--relabel", "THEIRS=OURS", "the model's name for one of the table's labels", _label_pair)
    _repeatable(evaluate, "--exclude", "LABEL", "a label to leave out")

    segment = command("segment", _segment, "find the speech in long recordings")
    segment.add_argument("audio", nargs="+", metavar="AUDIO", help=_AUDIO_HELP)
    segment.add_argument("-o", "--output", type=Path, metavar="OUT", help="a .csv or .TextGrid; default: print a table")
    segment.add_argument("--segment", default="pauses", metavar="pauses|SECONDS", help="where to cut; default: pauses")

    for own in (predict, segment):
        own.add_argument("--textgrids", type=Path, metavar="DIR", help="write a TextGrid for each recording here")
    for own in (predict, evaluate):
        _repeatable(own, "--extractor", "MODULE:FUNCTION", "your own function, if the model's features came from it")
    for own in (extract, predict, evaluate, segment):
        _repeatable(own, "--columns", "ROLE=HEADER", "which header of a table means what, such as file=Datei")
        own.add_argument("--force", action="store_true", help="replace a file that is not this command's own output")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]  # as in our files
    own, passed_on = list(sys.argv[1:] if argv is None else argv), []
    if own[:1] == ["run"] and "--" in own:
        own, passed_on = own[: own.index("--")], own[own.index("--") + 1 :]
    arguments = _parser().parse_args(own or ["--help"])
    arguments.snakemake_arguments = passed_on
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as in a job: we spread clips over the cores ourselves
    atexit.register(gc.freeze)  # looking for garbage among numba's objects would delay the exit by 0.2 s
    try:
        return arguments.action(arguments)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (ParaboostError, OSError, MemoryError) as error:
        print(f"{ERROR_PREFIX}{explain(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
