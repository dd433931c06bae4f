"""The readers of Vespa's text: ranking expressions, tensor literals, schemas and rank profiles."""
