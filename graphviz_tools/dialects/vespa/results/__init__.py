"""Query results as a table of candidates, and what a run says about them."""
