# What the rules share. A {split} is one split or a run of them, such as 1-10, and {models} is a batch of models.
# The files from `settings` are written before any job, and change only when the data, the config or the code does.
# docs/architecture.md says what each file holds.

from paraboost.workflow.jobs import memory, minutes, threads_for

ENVIRONMENT = "../../envs/paraboost.yaml"
FOLDER = r"[\w.+-]+"

work, published, settings = jobs.work, jobs.published, jobs.settings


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
    return extracted(jobs.system(wildcards).shards)


def features_of_task(wildcards):
    return extracted(shard for system in jobs.task(wildcards).systems.values() for shard in system.shards)


def properties(wildcards):
    return expand(work("measure_recordings/{name}.npz"), name=jobs.task(wildcards).measurements)


def system_settings(wildcards):
    return [jobs.settings_file(f"tasks/{wildcards.task}/systems/{name}.json") for name in jobs.task(wildcards).systems]


def sampling_settings(wildcards):
    return jobs.settings_file(f"tasks/{wildcards.task}/systems/{jobs.sampling(wildcards).system}.json")


def robustness_sample(wildcards):
    return (
        [jobs.settings_file(f"tasks/{wildcards.task}/robustness.csv")] if jobs.task(wildcards).tests_robustness else []
    )


def groups_table(wildcards):
    return [jobs.settings_file(f"tasks/{wildcards.task}/groups.csv")] if jobs.task(wildcards).has_groups else []


def draws(wildcards):
    sampling = jobs.system(wildcards).sampling
    splits = jobs.task(wildcards).samplings[sampling].covering(wildcards.split) if sampling else []
    return [work(f"resample/{wildcards.task}/{sampling}/{split}.npz") for split in splits]


def dev_tallies(wildcards):
    return expand(work("train/{task}/{system}/{split}/{models}"), models=jobs.system(wildcards).models, **wildcards)


def of_every_system(pattern):
    """An input function: these files for each of a task's systems."""
    return lambda wildcards: [
        work(pattern).format(task=wildcards.task, system=name, split=split, models=models)
        for name, system in jobs.task(wildcards).systems.items()
        for split in system.splits
        for models in (system.models if "{models}" in pattern else [None])
    ]


def with_variants(locate, pattern):
    """An input function: this file for a task, and then for each of its variants."""
    return lambda wildcards: [
        locate(pattern.format(task=task)) for task in (wildcards.task, *jobs.task(wildcards).variants)
    ]


def of_every_task(pattern):
    return lambda wildcards: expand(work(pattern), task=jobs.layout.published)
