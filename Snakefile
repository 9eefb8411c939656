# Labelled speech in; scores, a model and a report out:  snakemake --cores all [--configfile my.yaml]
#
# clips.csv -> splits.csv -> extract_features -> resample -> train -> vote -> select_systems, predict_test
#           -> predictions -> score -> report_task -> report          (and beside them feature_usage and export_model)

from paraboost.workflow.jobs import Jobs
from paraboost.workflow.publishing import MAIN_FILES, TASK_FILES

jobs = Jobs(workflow)


rule all:
    input:
        [jobs.published(name) for name in MAIN_FILES],
        jobs.work("report/headlines.json"),  # removed whenever any published file is missing


include: "workflow/rules/common.smk"
include: "workflow/rules/features.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/testing.smk"
include: "workflow/rules/report.smk"


onsuccess:
    jobs.tidy()


onerror:
    jobs.publish_finished_tasks()
