"""One run at a time in a results folder, and no job without its run."""

import fcntl
import json
import os
import sys
import threading
import time
import uuid
from pathlib import Path
from typing import NamedTuple, TextIO

from paraboost.core.errors import ParaboostError

_VARIABLE = "PARABOOST_RUN"  # tells jobs, and the copies of Snakemake on a cluster's nodes, which run they belong to
_PATIENCE_SECONDS = 0.5  # a killed run's jobs hold the lock for an instant as they end


class Run(NamedTuple):
    work: str
    host: str
    token: str

    @classmethod
    def inherited(cls) -> "Run | None":
        return cls(*json.loads(os.environ[_VARIABLE])) if _VARIABLE in os.environ else None

    def is_replaced(self) -> bool:
        """Whether a later run has begun, whose settings may differ."""
        return Path(self.work, "lock").read_text(encoding="utf-8") != self.token

    def die_with_it(self) -> None:
        """End this process when the run does. A lock may not be seen from another machine, so not there."""

        def wait() -> None:
            with Path(self.work, "lock").open() as stream:
                fcntl.flock(stream, fcntl.LOCK_SH)
                if "multiprocessing" in sys.modules:
                    for child in sys.modules["multiprocessing"].active_children():
                        child.kill()
                os._exit(1)

        if self.host == os.uname().nodename:
            threading.Thread(target=wait, daemon=True).start()


def _acquire(stream: TextIO) -> bool:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        try:
            fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.05)
        else:
            return True
    return False


def begin_run(work: Path) -> TextIO:
    """Lock the folder until the stream is closed. The system does so if we are killed, so nothing needs unlocking."""
    run = Run(str(work), os.uname().nodename, uuid.uuid4().hex)
    try:
        work.mkdir(parents=True, exist_ok=True)
        stream = (work / "lock").open("a", encoding="utf-8")
    except OSError as error:
        raise ParaboostError(f"results: cannot write in {work.parent}: {error.strerror}; name another folder") from None
    if not _acquire(stream):
        stream.close()
        raise ParaboostError(f"another run is using {work.parent}; wait for it, or name another with --results")
    stream.truncate(0)
    stream.write(run.token)
    stream.flush()
    os.environ[_VARIABLE] = json.dumps(run)
    return stream
