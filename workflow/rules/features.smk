# Needs a corpus. Makes its features, in the store, and a receipt for each shard.


rule check_corpus:
    output:
        "check_corpus/{job}",
    log:
        "logs/check_corpus/{job}.log",
    priority: 1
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


rule extract_features:
    input:
        corpus=plan.files("corpus"),
    output:
        "extract_features/{store}/{job}",
    log:
        "logs/extract_features/{store}/{job}.log",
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
