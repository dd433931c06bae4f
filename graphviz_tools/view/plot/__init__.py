"""Matplotlib figures of sub-scores, values and graphs."""
