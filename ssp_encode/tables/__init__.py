"""Plain tables of features and classes: reading them, AssoRep, and comparing representations."""
