"""Vespa's tensors: named dimensions that are indexed (dense) or mapped (sparse), and the functions over them."""
