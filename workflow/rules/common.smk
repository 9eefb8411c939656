# What all rules share.

ENVIRONMENT = "../../envs/paraboost.yaml"
# Runs paraboost.steps.<rule> on the job's inputs and settings, which it reads from the frozen plan.
STEP = (
    'PYTHONPATH="$PARABOOST_PYTHONPATH" "$PARABOOST_PYTHON" -P -m paraboost.steps {wildcards.job}'
    " --output {output:q} --threads {threads} --log {log:q}"
)


wildcard_constraints:
    task="[A-Za-z0-9-]+",
    store="[A-Za-z0-9-]+",
    split="[0-9]+",
    job="[A-Za-z0-9-]+",
