# What the jobs import under `--sdm conda`. Snakemake and paraboost itself come from the install that starts the run.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - annotated-types>=0.7
  - charset-normalizer>=3.4
  - imbalanced-learn>=0.13
  - jinja2>=3.1
  - joblib>=1.4
  - librosa>=0.11
  - matplotlib-base>=3.9
  - numba>=0.68,<0.69
  - numpy>=2.0
  - openpyxl>=3.1
  - platformdirs>=4
  - praatio>=6.2
  - pyarrow>=16
  - pydantic>=2.8
  - pysoundfile>=0.13
  - python-calamine>=0.12
  - python-xxhash>=3.4
  - regex>=2024.4
  - scikit-learn>=1.6
  - scipy>=1.13
  - soxr-python>=0.5
  - tqdm>=4.66
