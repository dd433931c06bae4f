"""The TOSA dialect of MLIR as text: generic, short and keyword spellings, whole or in fragments."""
