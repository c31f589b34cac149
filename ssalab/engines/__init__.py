"""The ways to run a module."""
