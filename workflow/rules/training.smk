# Needs features. Makes each system's choices on dev, and the combination that is `selected`.


rule resample:
    input:
        task=settings("tasks/{task}/task.json"),
        sampling=settings("tasks/{task}/samplings/{sampling}.json"),
        features=lambda wildcards: extracted(study.sampling(wildcards).shards),
        code=settings("code/resample"),
    output:
        work("resample/{task}/{sampling}/{split}"),
    log:
        work("logs/resample/{task}/{sampling}/{split}.log"),
    conda:
        ENVIRONMENT
    threads: threads_for(study.resampling)
    resources:
        mem_mb=memory(study.resampling),
        runtime=minutes(study.resampling),
    params:
        python=study.python,
        stores=work("features"),
    message:
        "{wildcards.task}, {wildcards.sampling}, split {wildcards.split}"
    shell:
        "{params.python} -m paraboost.workflow.rules.resample"
        " --task {input.task:q} --sampling {input.sampling:q} --stores {params.stores:q}"
        " --splits {wildcards.split}"
        " --output {output:q} --log {log:q} --threads {threads}"


rule train:
    input:
        task=settings("tasks/{task}/task.json"),
        system=settings("tasks/{task}/systems/{system}.json"),
        features=features_of_system,
        draws=draws,
        code=settings("code/train"),
    output:
        directory(work("train/{task}/{system}/{split}/{models}")),
    log:
        work("logs/train/{task}/{system}/{split}/{models}.log"),
    conda:
        ENVIRONMENT
    threads: threads_for(study.fitting)
    resources:
        mem_mb=memory(study.fitting),
        runtime=minutes(study.fitting),
    params:
        python=study.python,
        stores=work("features"),
    message:
        "{wildcards.task}, {wildcards.system}, split {wildcards.split}, models {wildcards.models}"
    shell:
        "{params.python} -m paraboost.workflow.rules.train"
        " --task {input.task:q} --system {input.system:q} --stores {params.stores:q} --draws {input.draws:q}"
        " --splits {wildcards.split} --models {wildcards.models}"
        " --output {output:q} --log {log:q} --threads {threads}"


rule vote:
    input:
        task=settings("tasks/{task}/task.json"),
        system=settings("tasks/{task}/systems/{system}.json"),
        smoothed=settings("tasks/{task}/smoothed.json"),
        tallies=dev_tallies,
        code=settings("code/vote"),
    output:
        work("vote/{task}/{system}/{split}"),
    log:
        work("logs/vote/{task}/{system}/{split}.log"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(study.voting),
        runtime=minutes(study.voting),
    params:
        python=study.python,
    message:
        "{wildcards.task}, {wildcards.system}, split {wildcards.split}"
    shell:
        "{params.python} -m paraboost.workflow.rules.vote"
        " --task {input.task:q} --system {input.system:q} --smoothed {input.smoothed:q}"
        " --tallies {input.tallies:q} --splits {wildcards.split}"
        " --output {output:q} --log {log:q}"


rule select_systems:
    input:
        task=settings("tasks/{task}/task.json"),
        selecting=settings("tasks/{task}/selecting.json"),
        votes=of_every_system("vote/{task}/{system}/{split}"),
        code=settings("code/select_systems"),
    output:
        work("select_systems/{task}"),
    log:
        work("logs/select_systems/{task}.log"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(study.gathering),
        runtime=minutes(study.gathering),
    params:
        python=study.python,
    message:
        "{wildcards.task}"
    shell:
        "{params.python} -m paraboost.workflow.rules.select_systems"
        " --task {input.task:q} --selecting {input.selecting:q} --votes {input.votes:q}"
        " --output {output:q} --log {log:q}"
