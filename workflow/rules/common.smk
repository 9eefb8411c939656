# What the rules share. A {split} is one split or a run of them, such as 1-10, and {models} is a batch of models.
# Inputs named `code` and those from `settings` are small files that change only when the code or the settings do.

from paraboost.workflow.study import memory, minutes, threads_for

ENVIRONMENT = "../../envs/paraboost.yaml"
FOLDER = r"[\w.+-]+"
work, published, settings = study.work, study.published, study.settings


wildcard_constraints:
    corpus=FOLDER,
    features=FOLDER,
    task="[^/._][^/]*",
    system=FOLDER,
    sampling=FOLDER,
    settings="[0-9a-f]+",
    shard="[0-9]+",
    split="[0-9]+(-[0-9]+)?",
    models="[0-9]+(-[0-9]+)?",


def extracted(shards):
    return expand(work("extract_features/{shard}"), shard=dict.fromkeys(shards))


def features_of_system(wildcards):
    return extracted(study.system(wildcards).shards)


def features_of_task(wildcards):
    return extracted(shard for system in study.task(wildcards).systems.values() for shard in system.shards)


def properties(wildcards):
    return expand(work("measure_recordings/{corpus}"), corpus=study.task(wildcards).corpora)


def system_settings(wildcards):
    return [
        settings(f"tasks/{wildcards.task}/systems/{name}.json")(wildcards) for name in study.task(wildcards).systems
    ]


def draws(wildcards):
    sampling = study.system(wildcards).sampling
    splits = study.task(wildcards).samplings[sampling].covering(wildcards.split)
    return expand(work("resample/{task}/{sampling}/{split}"), task=wildcards.task, sampling=sampling, split=splits)


def dev_tallies(wildcards):
    return expand(work("train/{task}/{system}/{split}/{models}"), models=study.system(wildcards).models, **wildcards)


def of_every_system(pattern):
    """An input function: these files for each of a task's systems."""
    return lambda wildcards: [
        work(pattern).format(task=wildcards.task, system=name, split=split, models=models)
        for name, system in study.task(wildcards).systems.items()
        for split in system.splits
        for models in (system.models if "{models}" in pattern else [None])
    ]


def of_every_task(pattern):
    return lambda wildcards: expand(work(pattern), task=study.layout.published)
