"""The probe: a tiny network, in NumPy alone, whose held-out accuracy forecasts that of the ``mlp``."""
