"""The HDF5 store. docs/store.md specifies it."""
