# Needs the choices made on dev. Makes each system's test tallies, and the exported model.


rule predict_test:
    input:
        task=plan.files("task"),
        features=plan.files("features"),
        draws=plan.files("draws"),
        choice=plan.files("choice"),
    output:
        "predict_test/{task}/{split}/{job}",
    log:
        "logs/predict_test/{task}/{split}/{job}.log",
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


rule export_model:
    input:
        task=plan.files("task"),
        features=plan.files("features"),
        selection=plan.files("selection"),
    output:
        "export_model/{task}/{job}",
    log:
        "logs/export_model/{task}/{job}.log",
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
