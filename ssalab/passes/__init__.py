"""The transformations. `pipeline.py` lists them all, and each has a file or folder of its name."""
