"""How numba is used: the cache, threads and vector instructions."""
