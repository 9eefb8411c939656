# Labelled speech in; scores, a model and a report out:  snakemake --cores all [--configfile my.yaml]
#
# The plan (paraboost.planning) checks the config and lists the jobs. A job's name ends in a digest of its settings, code
# and inputs, so whatever changes gets a new name, and an old output is never mistaken for it.

from paraboost.planning.snakefile import on_success, plan_for

plan = plan_for(workflow)


workdir: plan.work


rule all:
    input:
        plan.target,


include: "workflow/rules/common.smk"
include: "workflow/rules/features.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/testing.smk"
include: "workflow/rules/report.smk"


onsuccess:
    on_success(plan)
