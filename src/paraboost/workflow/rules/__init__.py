"""A module a rule: read the inputs, call the library, write the output. Only jobs import this package."""

import gc
import os
import signal

# Ctrl-C ends a job without a traceback, even during its imports. Its output has a temporary name until it is whole.
signal.signal(signal.SIGINT, signal.SIG_DFL)
# Our own threads work on fixed chunks. A library's would make sums depend on the number of cores.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", VECLIB_MAXIMUM_THREADS="1")
gc.set_threshold(200_000)  # the default spends a tenth of a short job scanning freshly imported modules
