"""NumPy maths that dialects share."""
