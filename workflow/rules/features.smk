# Needs a corpus. Makes its features, in their stores, with a receipt for each shard. {settings} is their digest.
# Clips are known by their audio, so where the recordings lie is `ancient`: moving them redoes nothing.


rule extract_features:
    input:
        shard=settings("shards/{corpus}/{features}/{settings}/{shard}.json"),
        recordings=ancient(settings("corpora/{corpus}/recordings.json")),
    output:
        work("extract_features/{corpus}/{features}/{settings}/{shard}"),
    log:
        work("logs/extract_features/{corpus}/{features}/{settings}/{shard}.log"),
    conda:
        ENVIRONMENT
    threads: threads_for(study.extracting)
    resources:
        mem_mb=memory(study.extracting),
        runtime=minutes(study.extracting),
    params:
        python=study.python,
        stores=work("features"),
        cache=work("recordings"),
    message:
        "{wildcards.corpus}, {wildcards.features}, shard {wildcards.shard}"
    shell:
        "{params.python} -m paraboost.workflow.rules.extract_features"
        " --shard {input.shard:q} --recordings {input.recordings:q} --stores {params.stores:q}"
        " --cache {params.cache:q}"
        " --output {output:q} --log {log:q} --threads {threads}"


rule measure_recordings:
    input:
        audio=settings("corpora/{corpus}/audio.json"),
        recordings=ancient(settings("corpora/{corpus}/recordings.json")),
        code=settings("code/measure_recordings"),
    output:
        work("measure_recordings/{corpus}"),
    log:
        work("logs/measure_recordings/{corpus}.log"),
    conda:
        ENVIRONMENT
    threads: threads_for(study.measuring)
    resources:
        mem_mb=memory(study.measuring),
        runtime=minutes(study.measuring),
    params:
        python=study.python,
    message:
        "{wildcards.corpus}"
    shell:
        "{params.python} -m paraboost.workflow.rules.measure_recordings"
        " --recordings {input.recordings:q}"
        " --output {output:q} --log {log:q} --threads {threads}"
