# Needs the choices made on dev. Makes each system's test predictions, and the exported model.


rule predict_test:
    input:
        task=settings("tasks/{task}/task.json"),
        system=settings("tasks/{task}/systems/{system}.json"),
        degraded=settings("tasks/{task}/degraded.json"),
        features=features_of_system,
        conditions=lambda wildcards: extracted(study.system(wildcards).condition_shards),
        draws=draws,
        votes=work("vote/{task}/{system}/{split}"),
        code=settings("code/predict_test"),
    output:
        work("predict_test/{task}/{system}/{split}/{models}"),
    log:
        work("logs/predict_test/{task}/{system}/{split}/{models}.log"),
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
        "{params.python} -m paraboost.workflow.rules.predict_test"
        " --task {input.task:q} --system {input.system:q} --degraded {input.degraded:q} --stores {params.stores:q}"
        " --draws {input.draws:q} --votes {input.votes:q} --splits {wildcards.split} --models {wildcards.models}"
        " --output {output:q} --log {log:q} --threads {threads}"


rule gather:
    input:
        task=settings("tasks/{task}/task.json"),
        described=settings("tasks/{task}/described.json"),
        degraded=settings("tasks/{task}/degraded.json"),
        selection=work("select_systems/{task}"),
        tests=of_every_system("predict_test/{task}/{system}/{split}/{models}"),
        code=settings("code/gather"),
    output:
        work("gather/{task}"),
    log:
        work("logs/gather/{task}.log"),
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
        "{params.python} -m paraboost.workflow.rules.gather"
        " --task {input.task:q} --described {input.described:q} --degraded {input.degraded:q}"
        " --selection {input.selection:q} --tests {input.tests:q}"
        " --output {output:q} --log {log:q}"


rule export_model:
    input:
        task=settings("tasks/{task}/task.json"),
        study=settings("tasks/{task}/study.json"),
        systems=system_settings,
        features=features_of_task,
        selection=work("select_systems/{task}"),
        properties=properties,
        code=settings("code/export_model"),
    output:
        work("export_model/{task}/model.paraboost"),
    log:
        work("logs/export_model/{task}/model.paraboost.log"),
    conda:
        ENVIRONMENT
    threads: threads_for(study.refitting)
    resources:
        mem_mb=memory(study.refitting),
        runtime=minutes(study.refitting),
    params:
        python=study.python,
        stores=work("features"),
    message:
        "{wildcards.task}"
    shell:
        "{params.python} -m paraboost.workflow.rules.export_model"
        " --task {input.task:q} --study {input.study:q} --systems {input.systems:q} --stores {params.stores:q}"
        " --selection {input.selection:q} --properties {input.properties:q}"
        " --output {output:q} --log {log:q} --threads {threads}"
