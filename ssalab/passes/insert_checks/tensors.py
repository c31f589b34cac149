"""The tests for tensor, linalg and shape operations."""
