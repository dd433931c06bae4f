"""Lowers a ranker of another dialect to a rank profile, from the expression trees that all dialects share."""
