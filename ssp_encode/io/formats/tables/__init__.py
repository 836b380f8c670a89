"""The one reader of tables. A table is opened, its columns are given roles, and its rows become records."""
