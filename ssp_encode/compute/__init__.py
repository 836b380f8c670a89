"""Where work runs: local threads, a Dask cluster, and torch's devices."""
