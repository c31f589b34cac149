"""MLIR text in, MLIR text out. Each operation's own syntax is in its dialect."""
