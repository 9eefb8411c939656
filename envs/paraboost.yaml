# What the jobs import under `--sdm conda`. Snakemake and paraboost itself come from the install that starts the run.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - annotated-types>=0.7
  - imbalanced-learn>=0.13
  - jinja2>=3.1
  - librosa>=0.11
  - matplotlib-base>=3.9
  - numba
  - numpy>=2.0
  - pydantic>=2.8
