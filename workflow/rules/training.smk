# Needs the features and a task's splits. Makes each system's choices on dev.


rule resample:
    input:
        task=plan.files("task"),
        features=plan.files("features"),
    output:
        "resample/{task}/{split}/{job}",
    log:
        "logs/resample/{task}/{split}/{job}.log",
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


rule train:
    input:
        task=plan.files("task"),
        features=plan.files("features"),
        draws=plan.files("draws"),
    output:
        "train/{task}/{split}/{job}",
    log:
        "logs/train/{task}/{split}/{job}.log",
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


rule vote:
    input:
        task=plan.files("task"),
        tallies=plan.files("tallies"),
    output:
        "vote/{task}/{split}/{job}",
    log:
        "logs/vote/{task}/{split}/{job}.log",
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


rule select_system:
    input:
        task=plan.files("task"),
        choices=plan.files("choices"),
    output:
        "select_system/{task}/{job}",
    log:
        "logs/select_system/{task}/{job}.log",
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
