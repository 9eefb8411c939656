# Needs features. Makes each system's choices on dev, and the combination that is `selected`.
# {sampling} holds a digest of what decides the draws, which several systems may share.


rule resample:
    input:
        table=settings("tasks/{task}/splits.csv"),
        system=ancient(sampling_settings),
        features=lambda wildcards: extracted(jobs.sampling(wildcards).shards),
    output:
        work("resample/{task}/{sampling}/{split}.npz"),
    log:
        work("logs/resample/{task}/{sampling}/{split}.npz.log"),
    conda:
        ENVIRONMENT
    threads: threads_for(jobs.resampling)
    resources:
        mem_mb=memory(jobs.resampling),
        runtime=minutes(jobs.resampling),
    params:
        python=jobs.python,
        stores=work("features"),
    message:
        "{wildcards.task}, {wildcards.sampling}, split {wildcards.split}"
    shell:
        "{params.python} -m paraboost.workflow.rules.resample"
        " --table {input.table:q} --system {input.system:q} --stores {params.stores:q} --splits {wildcards.split}"
        " --output {output:q} --log {log:q} --threads {threads}"


rule train:
    input:
        table=settings("tasks/{task}/splits.csv"),
        system=settings("tasks/{task}/systems/{system}.json"),
        features=features_of_system,
        draws=draws,
    output:
        directory(work("train/{task}/{system}/{split}/{models}")),
    log:
        work("logs/train/{task}/{system}/{split}/{models}.log"),
    conda:
        ENVIRONMENT
    threads: threads_for(jobs.fitting)
    resources:
        mem_mb=memory(jobs.fitting),
        runtime=minutes(jobs.fitting),
    params:
        python=jobs.python,
        stores=work("features"),
    message:
        "{wildcards.task}, {wildcards.system}, split {wildcards.split}, models {wildcards.models}"
    shell:
        "{params.python} -m paraboost.workflow.rules.train"
        " --table {input.table:q} --system {input.system:q} --draws {input.draws:q} --stores {params.stores:q}"
        " --splits {wildcards.split} --models {wildcards.models}"
        " --output {output:q} --log {log:q} --threads {threads}"


rule vote:
    input:
        table=settings("tasks/{task}/splits.csv"),
        system=settings("tasks/{task}/systems/{system}.json"),
        tallies=dev_tallies,
    output:
        directory(work("vote/{task}/{system}/{split}")),
    log:
        work("logs/vote/{task}/{system}/{split}.log"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(jobs.voting),
        runtime=minutes(jobs.voting),
    params:
        python=jobs.python,
    message:
        "{wildcards.task}, {wildcards.system}, split {wildcards.split}"
    shell:
        "{params.python} -m paraboost.workflow.rules.vote"
        " --table {input.table:q} --system {input.system:q} --tallies {input.tallies:q} --splits {wildcards.split}"
        " --output {output:q} --log {log:q}"


rule select_systems:
    input:
        task=settings("tasks/{task}/task.json"),
        table=settings("tasks/{task}/splits.csv"),
        votes=of_every_system("vote/{task}/{system}/{split}"),
    output:
        directory(work("select_systems/{task}")),
    log:
        work("logs/select_systems/{task}.log"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(jobs.scoring),
        runtime=minutes(jobs.scoring),
    params:
        python=jobs.python,
    message:
        "{wildcards.task}"
    shell:
        "{params.python} -m paraboost.workflow.rules.select_systems"
        " --task {input.task:q} --table {input.table:q} --votes {input.votes:q}"
        " --output {output:q} --log {log:q}"
