"""Every speed benchmark, as one table. Each runs in a process of its own, so that peak memory is its own."""

import subprocess
import sys
from pathlib import Path

SCRIPTS = ("features", "boosting", "learners", "inputs", "workflow", "scale")  # the longest last

print("| job | paraboost | peer | ratio | peak memory |\n|---|---|---|---|---|", flush=True)
for script in SCRIPTS:
    subprocess.run([sys.executable, Path(__file__).with_name(f"{script}.py")], check=True)
