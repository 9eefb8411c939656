"""Runs one job of the frozen plan: `python -m paraboost.steps JOB --output FILE --threads N --log FILE`."""

import argparse
import gc
import os
import sys
import time
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from paraboost.core.errors import ERROR_PREFIX, explain
from paraboost.core.files import read_record
from paraboost.planning.jobs import PLAN_VARIABLE, Job
from paraboost.steps.call import Call

_SECONDS_BETWEEN_NEWS = 15


class _Progress:
    def __init__(self, job: Job) -> None:
        self.job, self.last_news = job, time.monotonic()

    def __call__(self, share_done: float) -> None:
        if time.monotonic() - self.last_news > _SECONDS_BETWEEN_NEWS:
            self.last_news = time.monotonic()
            print(f"    {share_done:4.0%} of {self.job.rule}: {self.job.label}", file=sys.stderr, flush=True)


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("job")
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--log", type=Path, required=True)
    arguments = parser.parse_args()
    # Our own threads work on fixed chunks. A library's would make sums depend on the number of cores.
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
    gc.set_threshold(200_000)  # the default spends a tenth of a short job scanning freshly imported modules
    job: Job = read_record(os.environ[PLAN_VARIABLE]).jobs[arguments.job]
    call, started = Call(arguments.output, arguments.threads, _Progress(job)), time.monotonic()
    try:
        import_module(f"paraboost.steps.{job.rule}").run(call, **job.inputs, **job.settings)
        arguments.log.write_text(f"{job.label}: done in {time.monotonic() - started:.2f} s\n", encoding="utf-8")
    except Exception as error:
        cause = explain(error) or f"{error!r}; this is a fault in paraboost, traced in {arguments.log.absolute()}"
        line = f"{ERROR_PREFIX}{job.rule} ({job.label}): {cause}"
        print(line, file=sys.stderr)
        with suppress(OSError):  # the disk may be full
            arguments.log.write_text(f"{line}\n\n{traceback.format_exc()}", encoding="utf-8")
        return 1
    return 0


if __name__ == "__main__":
    status = main()
    sys.stderr.flush()
    os._exit(status)  # unloading numba and matplotlib would take longer than many jobs do
