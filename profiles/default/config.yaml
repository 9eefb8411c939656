# Snakemake finds this beside the Snakefile.
nolock: true # the plan holds a lock that dies with its process, so a killed run needs no --unlock
rerun-incomplete: true
rerun-triggers: [mtime] # settings and code are already in the outputs' names
scheduler: greedy # the default solver costs more than many of our jobs
