"""Wiring: the web application, the store, access, scheduled jobs and the `tryandsee` command."""

import os

# OpenBLAS's threads spin while they wait for one another, which makes a report four times as slow on a busy machine.
# Our matrices are small, and our own threads fill the cores. It reads this as NumPy is imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
