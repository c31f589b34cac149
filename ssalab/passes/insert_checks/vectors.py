"""The tests for vector operations."""
