import pytest

import ssalab

VIEW = "memref<2xf32, strided<[1], offset: ?>>"
MODULE = ssalab.parse(f"""func.func @g(%a: {VIEW}, %b: {VIEW} {{llvm.noalias}}) {{ return }}
func.func @f(%i: index, %j: index) {{
  %m = memref.alloca() : memref<4xf32>
  %a = memref.subview %m[%i] [2] [1] : memref<4xf32> to {VIEW}
  %b = memref.subview %m[%j] [2] [1] : memref<4xf32> to {VIEW}
  call @g(%a, %b) : ({VIEW}, {VIEW}) -> ()
  return
}}""")


@pytest.mark.parametrize("engine", ["interpret", "jit"])
def test_a_call_within_the_module_must_keep_the_promise(engine):
    function = getattr(ssalab, engine)(MODULE).f
    function(0, 2)
    with pytest.raises(ssalab.RunError, match=r":6:3: error: argument 1 of @g overlaps argument 0"):
        function(0, 1)
