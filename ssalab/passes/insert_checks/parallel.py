"""The tests for parallel loops and atomic operations."""
