# Needs the test predictions. Makes the heatmaps, the scores and the page, and publishes them.
# Published files are `update`d, since Snakemake would otherwise delete one that the user has edited.


rule feature_usage:
    input:
        task=settings("tasks/{task}/task.json"),
        systems=system_settings,
        features=features_of_task,
        selection=work("select_systems/{task}"),
        tests=of_every_system("predict_test/{task}/{system}/{split}/{models}"),
        code=settings("code/feature_usage"),
    output:
        work("feature_usage/{task}"),
    log:
        work("logs/feature_usage/{task}.log"),
    conda:
        ENVIRONMENT
    threads: 2
    resources:
        mem_mb=memory(study.refitting),
        runtime=minutes(study.refitting),
    params:
        python=study.python,
        stores=work("features"),
    message:
        "{wildcards.task}"
    shell:
        "{params.python} -m paraboost.workflow.rules.feature_usage"
        " --task {input.task:q} --systems {input.systems:q} --stores {params.stores:q}"
        " --selection {input.selection:q} --tests {input.tests:q}"
        " --output {output:q} --log {log:q} --threads {threads}"


rule audit_shortcuts:
    input:
        task=settings("tasks/{task}/task.json"),
        outcome=work("gather/{task}"),
        properties=properties,
        code=settings("code/audit_shortcuts"),
    output:
        work("audit_shortcuts/{task}"),
    log:
        work("logs/audit_shortcuts/{task}.log"),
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
        "{params.python} -m paraboost.workflow.rules.audit_shortcuts"
        " --task {input.task:q} --outcome {input.outcome:q} --properties {input.properties:q}"
        " --output {output:q} --log {log:q}"


rule report_task:
    input:
        outcome=work("gather/{task}"),
        usage=work("feature_usage/{task}"),
        shortcuts=work("audit_shortcuts/{task}"),
        purposes=settings("tasks/{task}/variants.json"),
        variants=lambda wildcards: expand(work("gather/{task}"), task=study.task(wildcards).variants),
        code=settings("code/report_task"),
    output:
        directory(work("report_task/{task}")),
    log:
        work("logs/report_task/{task}.log"),
    conda:
        ENVIRONMENT
    threads: 2
    resources:
        mem_mb=memory(study.gathering),
        runtime=minutes(study.gathering),
    params:
        python=study.python,
    message:
        "{wildcards.task}"
    shell:
        "{params.python} -m paraboost.workflow.rules.report_task"
        " --outcome {input.outcome:q} --usage {input.usage:q} --shortcuts {input.shortcuts:q}"
        " --purposes {input.purposes:q} --variants {input.variants:q}"
        " --output {output:q} --log {log:q} --threads {threads}"


rule publish_task:
    input:
        digest=settings("tasks/{task}/published.json"),
        report=work("report_task/{task}"),
        model=work("export_model/{task}/model.paraboost"),
        code=settings("code/publish_task"),
    output:
        files=[update(published(f"{{task}}/{name}")) for name in TASK_FILES],
        receipt=work("publish_task/{task}"),
    log:
        work("logs/publish_task/{task}.log"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=study.python,
        results=lambda wildcards: published(""),
    message:
        "{wildcards.task}"
    shell:
        "{params.python} -m paraboost.workflow.rules.publish_task"
        " --name {wildcards.task:q} --digest {input.digest:q} --report {input.report:q} --model {input.model:q}"
        " --results {params.results:q} --wanted {output.files:q}"
        " --output {output.receipt:q} --log {log:q}"


rule report:
    input:
        settings=settings("run.json"),
        reports=of_every_task("report_task/{task}"),
        published=of_every_task("publish_task/{task}"),
        code=settings("code/report"),
    output:
        files=[update(published(name)) for name in MAIN_FILES],
        receipt=work("report/headlines.json"),
    log:
        work("logs/report/headlines.json.log"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=study.python,
        results=lambda wildcards: published(""),
    message:
        "report.html"
    shell:
        "{params.python} -m paraboost.workflow.rules.report"
        " --settings {input.settings:q} --reports {input.reports:q} --results {params.results:q}"
        " --wanted {output.files:q}"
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
