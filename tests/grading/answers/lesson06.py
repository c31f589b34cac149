import ssalab
from tests.grading.answers import Answers, changed

shared_init = Answers(
    right=[(16, 16, 10), [16.0, 16.0, 10.0]],
    wrong=[([16, 22, 22], "memrefs"), ([6, 6, 10], "start from")],
    hard_coded=[10, 10, 10],
)

COLUMNS = """
func.func @f(%m: tensor<?x?xf32>) -> tensor<?xf32> {
  %c1 = arith.constant 1 : index
  %n = tensor.dim %m, %c1 : tensor<?x?xf32>
  %low = arith.constant 0xFF800000 : f32
  %init = tensor.splat %low[%n] : tensor<?xf32>
  %r = linalg.reduce { arith.maximumf } ins(%m : tensor<?x?xf32>) outs(%init : tensor<?xf32>)
    dimensions = [0]
  return %r : tensor<?xf32>
}
"""
column_max = Answers(
    right=[COLUMNS, changed(COLUMNS, "maximumf", "maxnumf")],
    wrong=[
        (changed(COLUMNS, "0xFF800000", "0.0"), "Zero is not the smallest"),
        (changed(COLUMNS, "tensor.splat %low[%n]", "tensor.empty(%n)"), "linalg.fill"),
    ],
    hard_coded=changed(COLUMNS, "return %r", "return %init"),
)

DISTANCES = """
!t = tensor<?x?xf32>
func.func @f(%a: !t, %b: !t) -> !t {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %p = tensor.dim %a, %c0 : !t
  %q = tensor.dim %b, %c0 : !t
  %init = tensor.splat %zero[%p, %q] : !t
  %r = linalg.generic {
    indexing_maps = [
      affine_map<(k, i, j) -> (j, k)>, affine_map<(k, i, j) -> (i, k)>,
      affine_map<(k, i, j) -> (i, j)>
    ],
    iterator_types = ["reduction", "parallel", "parallel"]
  } ins(%b, %a : !t, !t) outs(%init : !t) {
  ^bb0(%y: f32, %x: f32, %acc: f32):
    %d = arith.subf %y, %x : f32
    %next = math.fma %d, %d, %acc : f32
    linalg.yield %next : f32
  } -> !t
  return %r : !t
}
"""
distances = Answers(
    right=[DISTANCES, changed(DISTANCES, "subf %y, %x", "subf %x, %y")],
    wrong=[
        (changed(DISTANCES, "fma %d, %d", "fma %x, %y"), "Square their difference"),
        (changed(DISTANCES, "%d, %d, %acc", "%d, %d, %zero"), "you return"),
        (changed(DISTANCES, '["reduction"', '["parallel"'), "ignores index 0"),
        (changed(DISTANCES, '"parallel"]', '"reduction"]'), "keeps index 2"),
        (changed(DISTANCES, "-> (j, k)", "-> (k, j)"), "do not agree"),
    ],
    hard_coded=changed(DISTANCES, "return %r", "return %init"),
    equivalent={"%gap: swap operands 0 and 1": "the difference is squared"},
)

SOFTMAX = """
!t = tensor<?xf32>
func.func @f(%x: !t) -> !t {
  %low = arith.constant dense<0xFF800000> : tensor<f32>
  %zero = arith.constant dense<0.0> : tensor<f32>
  %max = linalg.reduce { arith.maximumf } ins(%x : !t) outs(%low : tensor<f32>) dimensions = [0]
  %tops = linalg.broadcast ins(%max : tensor<f32>) outs(%x : !t) dimensions = [0]
  %lowered = arith.subf %x, %tops : !t
  %e = math.exp %lowered : !t
  %sum = linalg.reduce { arith.addf } ins(%e : !t) outs(%zero : tensor<f32>) dimensions = [0]
  %sums = linalg.broadcast ins(%sum : tensor<f32>) outs(%x : !t) dimensions = [0]
  %r = arith.divf %e, %sums : !t
  return %r : !t
}
"""
stable_softmax = Answers(
    right=[
        SOFTMAX,
        changed(
            SOFTMAX, "math.exp %lowered : !t", "linalg.exp ins(%lowered : !t) outs(%x : !t) -> !t"
        ),
    ],
    wrong=[
        (changed(SOFTMAX, "exp %lowered", "exp %x"), "nan"),
        (changed(SOFTMAX, "outs(%low ", "outs(%zero "), "nan"),
    ],
    hard_coded=changed(SOFTMAX, "divf %e, %sums", "divf %sums, %sums"),
)

TESTS = {
    "types": lambda op: op.results[0].type == op.inputs[0].type,
    "maps": lambda op: op.maps[0] == op.maps[1],
    "one step": lambda op: len(op.body.ops) == 1,
    "yields": lambda op: list(op.body.terminator.operands) == op.body.arguments[:1],
}


def skipping(*forgotten, replacement=lambda op: op.inputs[0]):
    @ssalab.pattern("linalg.generic")
    def skip(op, rewriter):
        if op.results and all(test(op) for name, test in TESTS.items() if name not in forgotten):
            rewriter.replace(op, replacement(op))

    return skip


def skip_by_walking(module):
    for op in module.walk():
        if op.name == "linalg.generic" and op.results and all(test(op) for test in TESTS.values()):
            op.replace_with(op.inputs)


skip_copy = Answers(
    right=[skipping(), skip_by_walking],
    wrong=[
        (skipping("maps"), "now returns"),
        (skipping("yields"), "now returns"),
        (skipping("one step"), "now prints"),
        (lambda module: None, "still there"),
    ],
    hard_coded=skipping(replacement=lambda op: op.outputs[0]),
)
