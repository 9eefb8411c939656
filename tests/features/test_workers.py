import os
import select
import subprocess
import sys

import pytest

from paraboost import ParaboostError
from paraboost.features.workers import can_fork, in_order

pytestmark = pytest.mark.skipif(not can_fork(), reason="this system does not fork")


@pytest.mark.parametrize("count", [0, 1, 2, 3, 200])
def test_forked_results_come_in_order(count):
    assert list(in_order(lambda number: number**2, range(count), 2, fork=True)) == [n**2 for n in range(count)]


def test_a_killed_worker_gets_one_plain_line():
    parent = os.getpid()
    with pytest.raises(ParaboostError, match="lack of memory"):
        list(in_order(lambda _: os.getpid() == parent or os._exit(1), range(9), 2, fork=True))


def test_workers_end_with_a_killed_parent():
    script = """
import os, time
from paraboost.features.workers import in_order
for number in in_order(lambda number: time.sleep(60) if number > 1 else number, range(9), 2, fork=True):
    if number == 1:
        os.kill(os.getpid(), 9)"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        assert parent.wait() == -9
        ended, _, _ = select.select([parent.stdout], [], [], 30)  # the workers hold the pipe open while they live
        assert ended
