"""The ops of ranking expressions. Each works on the values of all hits at once."""
