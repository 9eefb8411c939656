# Needs the choices made on dev. Makes the table of predictions, the scores and the verdict, and the exported model.


rule predict_test:
    input:
        table=settings("tasks/{task}/splits.csv"),
        system=settings("tasks/{task}/systems/{system}.json"),
        robustness=robustness_sample,
        features=features_of_system,
        conditions=lambda wildcards: extracted(jobs.system(wildcards).condition_shards),
        draws=draws,
        votes=work("vote/{task}/{system}/{split}"),
    output:
        work("predict_test/{task}/{system}/{split}/{models}.npz"),
    log:
        work("logs/predict_test/{task}/{system}/{split}/{models}.npz.log"),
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
        "{params.python} -m paraboost.workflow.rules.predict_test"
        " --table {input.table:q} --system {input.system:q} --robustness {input.robustness:q} --draws {input.draws:q}"
        " --votes {input.votes:q} --stores {params.stores:q} --splits {wildcards.split} --models {wildcards.models}"
        " --output {output:q} --log {log:q} --threads {threads}"


rule predictions:
    input:
        task=settings("tasks/{task}/task.json"),
        table=settings("tasks/{task}/splits.csv"),
        robustness=robustness_sample,
        selection=work("select_systems/{task}"),
        tests=of_every_system("predict_test/{task}/{system}/{split}/{models}.npz"),
    output:
        work("predictions/{task}.parquet"),
    log:
        work("logs/predictions/{task}.parquet.log"),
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
        "{params.python} -m paraboost.workflow.rules.predictions"
        " --task {input.task:q} --table {input.table:q} --robustness {input.robustness:q}"
        " --selection {input.selection:q} --tests {input.tests:q}"
        " --output {output:q} --log {log:q}"


rule score:
    input:
        tasks=with_variants(jobs.settings_file, "tasks/{task}/task.json"),
        tables=with_variants(jobs.settings_file, "tasks/{task}/splits.csv"),
        selections=with_variants(work, "select_systems/{task}"),
        predictions=with_variants(work, "predictions/{task}.parquet"),
        groups=groups_table,
        properties=properties,
    output:
        directory(work("score/{task}")),
    log:
        work("logs/score/{task}.log"),
    conda:
        ENVIRONMENT
    threads: 2
    resources:
        mem_mb=memory(jobs.scoring),
        runtime=minutes(jobs.scoring),
    params:
        python=jobs.python,
    message:
        "{wildcards.task}"
    shell:
        "{params.python} -m paraboost.workflow.rules.score"
        " --tasks {input.tasks:q} --tables {input.tables:q} --selections {input.selections:q}"
        " --predictions {input.predictions:q} --groups {input.groups:q} --properties {input.properties:q}"
        " --output {output:q} --log {log:q} --threads {threads}"


rule export_model:
    input:
        task=settings("tasks/{task}/task.json"),
        table=settings("tasks/{task}/splits.csv"),
        systems=system_settings,
        features=features_of_task,
        selection=work("select_systems/{task}"),
        properties=properties,
    output:
        work("export_model/{task}/model.paraboost"),
    log:
        work("logs/export_model/{task}/model.paraboost.log"),
    conda:
        ENVIRONMENT
    threads: threads_for(jobs.refitting)
    resources:
        mem_mb=memory(jobs.refitting),
        runtime=minutes(jobs.refitting),
    params:
        python=jobs.python,
        stores=work("features"),
    message:
        "{wildcards.task}"
    shell:
        "{params.python} -m paraboost.workflow.rules.export_model"
        " --task {input.task:q} --table {input.table:q} --systems {input.systems:q} --selection {input.selection:q}"
        " --properties {input.properties:q} --stores {params.stores:q}"
        " --output {output:q} --log {log:q} --threads {threads}"
