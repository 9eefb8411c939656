"""A Snakemake logger that tells which job is starting: as a bar on a terminal, and in plain lines elsewhere."""

import logging
import shlex
import shutil
import sys
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

from paraboost.core.errors import ERROR_PREFIX

_FULL_BELOW_BYTES = 2**24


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
        with log.open("a", encoding="utf-8") as stream:
            print(f"\nTo repeat it: cd {shlex.quote(str(Path.cwd()))} && {record.shellcmd}", file=stream)
    return f"{ERROR_PREFIX}{label}: {cause}"


class LogHandler(LogHandlerBase):
    writes_to_stream = has_filter = has_formatter = True
    writes_to_file = needs_rulegraph = False

    def __post_init__(self) -> None:
        self.labels: dict[int, str] = {}
        self.total, self.has_failed = 0, False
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
            self.has_failed = True
            rule, _, about = self.labels.pop(record.jobid).partition(": ")
            tqdm.write(_failure(record, f"{rule} ({about})"), sys.stderr)
        elif record.levelno >= logging.ERROR and not self.labels and not self.has_failed:
            tqdm.write(ERROR_PREFIX + " ".join(record.getMessage().split()), sys.stderr)  # Snakemake's own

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
