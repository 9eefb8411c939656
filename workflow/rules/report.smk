# Needs the scores. Makes the figures, the tables and the page, and publishes them.
# Published files are `update`d, since Snakemake would otherwise delete one that the user has edited.


rule feature_usage:
    input:
        task=settings("tasks/{task}/task.json"),
        table=settings("tasks/{task}/splits.csv"),
        systems=system_settings,
        features=features_of_task,
        selection=work("select_systems/{task}"),
        tests=of_every_system("predict_test/{task}/{system}/{split}/{models}.npz"),
    output:
        directory(work("feature_usage/{task}")),
    log:
        work("logs/feature_usage/{task}.log"),
    conda:
        ENVIRONMENT
    threads: 2
    resources:
        mem_mb=memory(jobs.refitting),
        runtime=minutes(jobs.refitting),
    params:
        python=jobs.python,
        stores=work("features"),
    message:
        "{wildcards.task}"
    shell:
        "{params.python} -m paraboost.workflow.rules.feature_usage"
        " --task {input.task:q} --table {input.table:q} --systems {input.systems:q} --selection {input.selection:q}"
        " --tests {input.tests:q} --stores {params.stores:q}"
        " --output {output:q} --log {log:q} --threads {threads}"


rule report_task:
    input:
        scored=work("score/{task}"),
        usage=work("feature_usage/{task}"),
    output:
        directory(work("report_task/{task}")),
    log:
        work("logs/report_task/{task}.log"),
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
        "{params.python} -m paraboost.workflow.rules.report_task"
        " --scored {input.scored:q} --usage {input.usage:q} --name {wildcards.task:q}"
        " --output {output:q} --log {log:q} --threads {threads}"


rule publish_task:
    input:
        folders=[work("score/{task}"), work("feature_usage/{task}"), work("report_task/{task}")],
        model=work("export_model/{task}/model.paraboost"),
    output:
        files=[update(published(f"{{task}}/{name}")) for name in TASK_FILES],
        receipt=work("publish_task/{task}"),
    log:
        work("logs/publish_task/{task}.log"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=jobs.python,
        digest=lambda wildcards: jobs.layout.published[wildcards.task],
        results=lambda wildcards: published(""),
    message:
        "{wildcards.task}"
    shell:
        "{params.python} -m paraboost.workflow.rules.publish_task"
        " --name {wildcards.task:q} --digest {params.digest} --folders {input.folders:q} --model {input.model:q}"
        " --results {params.results:q} --wanted {output.files:q}"
        " --output {output.receipt:q} --log {log:q}"


rule report:
    input:
        settings=settings("run.json"),
        scored=of_every_task("score/{task}"),
        usage=of_every_task("feature_usage/{task}"),
        drawn=of_every_task("report_task/{task}"),
        published=of_every_task("publish_task/{task}"),
    output:
        files=[update(published(name)) for name in MAIN_FILES],
        receipt=work("report/headlines.json"),
    log:
        work("logs/report/headlines.json.log"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=jobs.python,
        results=lambda wildcards: published(""),
    message:
        "report.html"
    shell:
        "{params.python} -m paraboost.workflow.rules.report"
        " --settings {input.settings:q} --scored {input.scored:q} --usage {input.usage:q} --drawn {input.drawn:q}"
        " --results {params.results:q} --wanted {output.files:q}"
        " --output {output.receipt:q} --log {log:q}"


# Which figures and tables there are depends on the results, so these two rules let any of them be asked for.
use rule publish_task as publish_task_file with:
    output:
        files=update(published("{task}/{file}")),
        receipt=work("publish_task_file/{task}/{file}"),
    log:
        work("logs/publish_task_file/{task}/{file}.log"),


use rule report as report_file with:
    output:
        files=update(published("_across_tasks/{file}")),
        receipt=work("report_file/{file}"),
    log:
        work("logs/report_file/{file}.log"),


ruleorder: publish_task > publish_task_file
