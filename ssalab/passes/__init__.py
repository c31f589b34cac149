"""The transformations. `pipeline.py` lists them all, and each has a file or folder of its name.

The other files serve several passes:

    running     pipeline, pipeline_text, upstream_passes, rewrite, remarks
    looking     structure, effects, joins, calls, alias, lifetimes, reductions, affine_forms,
                dependence, constraints
    building    building, index_arithmetic, outlining, parallel_loops, vector_parts
"""
