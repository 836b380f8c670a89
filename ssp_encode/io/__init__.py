"""Reading and writing data: `load`, `save`, `export`, the store and the file formats."""
