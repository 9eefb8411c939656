# Needs the test tallies. Makes the tables, the figures and the page, and puts them in the results folder.


rule feature_usage:
    input:
        task=plan.files("task"),
        features=plan.files("features"),
        selection=plan.files("selection"),
        tests=plan.files("tests"),
    output:
        "feature_usage/{task}/{job}",
    log:
        "logs/feature_usage/{task}/{job}.log",
    conda:
        ENVIRONMENT
    threads: plan.threads
    resources:
        mem_mb=plan.memory_mb,
        runtime=plan.minutes,
    params:
        label=plan.label,
    message:
        "{rule}: {params.label}"
    shell:
        STEP


rule report_task:
    input:
        task=plan.files("task"),
        description=plan.files("description"),
        selection=plan.files("selection"),
        draws=plan.files("draws"),
        tests=plan.files("tests"),
        usage=plan.files("usage"),
    output:
        report(directory("report_task/{task}/{job}"), patterns=["figures/{figure}.png"], category="{task}"),
    log:
        "logs/report_task/{task}/{job}.log",
    conda:
        ENVIRONMENT
    threads: plan.threads
    resources:
        mem_mb=plan.memory_mb,
        runtime=plan.minutes,
    params:
        label=plan.label,
    message:
        "{rule}: {params.label}"
    shell:
        STEP


rule report:
    input:
        tasks=plan.files("tasks"),
        models=plan.files("models"),
    output:
        "report/{job}",
    log:
        "logs/report/{job}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: plan.threads
    resources:
        mem_mb=plan.memory_mb,
        runtime=plan.minutes,
    params:
        label=plan.label,
    message:
        "{rule}: {params.label}"
    shell:
        STEP
