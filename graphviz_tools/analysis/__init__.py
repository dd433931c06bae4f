"""Answers drawn from programs and traces. Nothing here draws."""
