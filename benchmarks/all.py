"""Every speed benchmark, as one table. Each runs in a process of its own, so that peak memory is its own."""

import subprocess
import sys
from pathlib import Path

SCRIPTS = (
    "features.py speed",
    "speech_models.py speed cores",
    "boosting.py",
    "learners.py",
    "hand_written.py",
    "inputs.py",
    "workflow.py",
    "prediction.py long cores",
    "scale.py",
    "report.py",
)

print("| job | paraboost | peer | ratio | peak memory |\n|---|---|---|---|---|", flush=True)
for script in SCRIPTS:
    subprocess.run([sys.executable, *script.split()], cwd=Path(__file__).parent, check=True)
