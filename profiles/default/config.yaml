# Snakemake finds this beside the Snakefile.
nolock: true # a run holds a lock that dies with its process, so a killed one needs no --unlock
rerun-incomplete: true
keep-going: true # when one task fails, the others are still published
rerun-triggers: mtime # settings and code are inputs
max-checksum-file-size: 0 # checksums kept in another `.snakemake/` could vouch for an output of other settings
scheduler: greedy # the default solver costs more than many of our jobs
