"""Gather the systems' dev results, and fuse them if the task asks for it."""

from paraboost.core.files import read_record, write_record
from paraboost.steps.call import Call
from paraboost.training.select import Selection, fit_fusion


def run(call: Call, task: str, choices: list[list[str]], fusion: bool) -> None:
    data, made = read_record(task), [[read_record(path) for path in own] for own in choices]
    splits = enumerate(data.splits if fusion else [])
    fusions = [fit_fusion(data, split.dev, [own[index].output for own in made]) for index, split in splits]
    write_record(call.output, Selection(made, fusions))
