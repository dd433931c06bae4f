"""Turns the files of an application into a Program."""
