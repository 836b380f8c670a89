"""Small functions that know nothing of proteins: arrays, files, caches, messages and threads."""
