# paraboost run --profile slurm. For an account or a partition, add:
#   -- --default-resources slurm_account=ACCOUNT slurm_partition=PARTITION
executor: slurm
jobs: 50
retries: 2 # each attempt doubles a job's memory and run time
latency-wait: 30
slurm-init-seconds-before-status-checks: 10
show-failed-logs: true
