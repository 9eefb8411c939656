"""A Snakemake logger that tells which job is starting: as a bar on a terminal, and in plain lines elsewhere."""

import logging
import shlex
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

from paraboost.core.errors import ERROR_PREFIX

_FULL_BELOW_BYTES = 2**24
# Snakemake has no field that tells these from its own errors. They only repeat that a job failed.
_ECHOES = ("CalledProcessError in ", "because a job execution failed", "job did not complete successfully")


def _failure(record: Any, label: str) -> str:
    """A job writes the cause of its failure at the top of its log, unless it has no chance to."""
    log = Path(record.log[0]).absolute()
    told = log.read_text("utf-8", "replace").partition("\n\n")[0] if log.is_file() else ""
    if told.startswith(ERROR_PREFIX):
        cause = told.removeprefix(ERROR_PREFIX)
    elif shutil.disk_usage(Path.cwd()).free < _FULL_BELOW_BYTES:
        cause = "the disk is full; make some free space, and run again"
    else:
        cause = "it was killed, most likely for lack of memory; run fewer jobs at once with --cores, or use more memory"
    if log.parent.is_dir() and told:
        with suppress(OSError), log.open("a", encoding="utf-8") as stream:  # the disk may be full
            print(f"\nTo repeat it: (cd {shlex.quote(str(Path.cwd()))} && {record.shellcmd})", file=stream)
    return f"{label}: {cause}"


def _own_error(message: str) -> str:
    """Snakemake's message in one line. Its log keeps the traceback of an error that it did not expect."""
    if message.startswith("Traceback"):
        cause = message.strip().splitlines()[-1]
        return f"Snakemake stopped with {cause}; see {Path('.snakemake/log').absolute()}, and run again"
    return " ".join(message.split())


class LogHandler(LogHandlerBase):
    writes_to_stream = has_filter = has_formatter = True
    writes_to_file = needs_rulegraph = False
    has_told_of_error: ClassVar[bool] = False  # of the class, since Snakemake keeps the instance to itself

    def __post_init__(self) -> None:
        self.labels: dict[int, str] = {}
        self.total = 0
        self.bar: tqdm | None = None

    def emit(self, record: Any) -> None:
        event = getattr(record, "event", None)
        if event == LogEvent.RUN_INFO:
            self._begin(record.stats["total"] - record.stats.get("all", 0))
        elif event == LogEvent.JOB_INFO and record.rule_name != "all":
            self._start(record.jobid, f"{record.rule_name}: {record.rule_msg}")
        elif event == LogEvent.JOB_FINISHED and self.bar is not None and record.job_id in self.labels:
            self.bar.update()
        elif event == LogEvent.JOB_ERROR and record.jobid in self.labels:
            rule, _, about = self.labels.pop(record.jobid).partition(": ")
            self._tell(_failure(record, f"{rule} ({about})"))
        elif record.levelno >= logging.ERROR and not any(echo in record.getMessage() for echo in _ECHOES):
            self._tell(_own_error(record.getMessage()))

    def _tell(self, error: str) -> None:
        tqdm.write(ERROR_PREFIX + error, sys.stderr)
        LogHandler.has_told_of_error = True

    def _begin(self, total: int) -> None:
        self.total = total
        if sys.stderr.isatty():
            self.bar = tqdm(total=total, leave=False, bar_format="{n}/{total} |{bar:20}| {elapsed} {desc}")

    def _start(self, job: int, label: str) -> None:
        self.labels[job] = label
        if self.bar is None:
            print(f"[{len(self.labels)}/{self.total}] {label}", file=sys.stderr, flush=True)
        else:
            self.bar.set_description_str(label)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()
        super().close()
