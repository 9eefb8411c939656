# Needs a corpus's table of clips. Makes its features, in their stores, with a receipt for each shard.
# {settings} is a digest of the audio and of what is made of it, so the inputs are `ancient`: moving it redoes nothing.


rule extract_features:
    input:
        clips=ancient(settings("corpora/{corpus}/clips.csv")),
        extraction=ancient(settings("corpora/{corpus}/extraction.json")),
    output:
        work("extract_features/{corpus}/{features}/{settings}/{shard}"),
    log:
        work("logs/extract_features/{corpus}/{features}/{settings}/{shard}.log"),
    conda:
        ENVIRONMENT
    threads: threads_for(jobs.extracting)
    resources:
        mem_mb=memory(jobs.extracting),
        runtime=minutes(jobs.extracting),
    params:
        python=jobs.python,
        name="{corpus}/{features}/{settings}/{shard}",
        stores=work("features"),
        cache=work("recordings"),
    message:
        "{wildcards.corpus}, {wildcards.features}, shard {wildcards.shard}"
    shell:
        "{params.python} -m paraboost.workflow.rules.extract_features"
        " --clips {input.clips:q} --extraction {input.extraction:q} --name {params.name:q} --stores {params.stores:q}"
        " --cache {params.cache:q}"
        " --output {output:q} --log {log:q} --threads {threads}"


rule measure_recordings:
    input:
        clips=ancient(settings("corpora/{corpus}/clips.csv")),
    output:
        work("measure_recordings/{corpus}-{settings}.npz"),
    log:
        work("logs/measure_recordings/{corpus}-{settings}.npz.log"),
    conda:
        ENVIRONMENT
    threads: threads_for(jobs.measuring)
    resources:
        mem_mb=memory(jobs.measuring),
        runtime=minutes(jobs.measuring),
    params:
        python=jobs.python,
    message:
        "{wildcards.corpus}"
    shell:
        "{params.python} -m paraboost.workflow.rules.measure_recordings"
        " --clips {input.clips:q}"
        " --output {output:q} --log {log:q} --threads {threads}"
