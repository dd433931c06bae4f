"""The one interpreter loop, traces, stepping and breakpoints."""
