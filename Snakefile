# Labelled speech in; scores, a model and a report out:  snakemake --cores all [--configfile my.yaml]
#
# extract_features -> resample -> train -> vote -> predict_test -> feature_usage -> report_task -> report
#                                            `-> select_systems -> export_model

from paraboost.workflow.study import Wiring
from paraboost.workflow.publishing import MAIN_FILES, TASK_FILES

study = Wiring(workflow)


rule all:
    input:
        [study.published(name) for name in MAIN_FILES],
        study.work("report/headlines.json"),  # removed whenever any published file is missing


include: "workflow/rules/common.smk"
include: "workflow/rules/features.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/testing.smk"
include: "workflow/rules/report.smk"


onsuccess:
    study.tidy()


onerror:
    study.publish_finished_tasks()
