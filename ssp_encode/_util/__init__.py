"""Small functions that know nothing of proteins: caches, atomic files, messages and threads."""
