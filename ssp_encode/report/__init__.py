"""Results as terminal tables, files and HTML pages. All are made from a result's JSON record."""
