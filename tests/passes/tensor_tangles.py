"""Random programs in which a few tensors are shared, updated and passed around as much as can be.

The course's generator is broad. This one is narrow and dense, to find a missing copy or a leak.
"""

import random

ALL = "affine_map<(i) -> (i)>"
MIRRORED = "affine_map<(i) -> (3 - i)>"


class Tangle:
    def __init__(self, seed):
        self.random, self.lines, self.names = random.Random(seed), [], 0
        self.type = self.random.choice(["tensor<4xi32>", "tensor<?xi32>"])

    def new(self, sigil="%"):
        self.names += 1
        return f"{sigil}v{self.names}"

    def define(self, text):
        self.lines.append(f"{(name := self.new())} = {text}")
        return name

    def pick(self, scope):
        """Mostly a recent value, so that many die young and can be updated in place."""
        return self.random.choice(scope[-2:] if self.random.random() < 0.6 else scope)

    def pair(self, scope):
        return f"{self.pick(scope)}, {self.pick(scope)} : {self.type}, {self.type}"

    def index(self):
        return f"%c{self.random.randrange(4)}"

    def element(self, scope):
        old = self.define(f"tensor.extract {self.pick(scope)}[{self.index()}] : {self.type}")
        return self.define(
            f"arith.addi {old}, {self.define(f'arith.constant {self.names} : i32')} : i32"
        )

    def condition(self, scope):
        return self.define(f"arith.trunci {self.element(scope)} : i32 to i1")

    def statements(self, scope, depth):
        scope = list(scope)
        simple = [self.insert, self.insert, self.generic, self.tile, self.other, self.unranked]
        nested = [self.loop, self.branch, self.repeat, self.blocks] * (depth > 0)
        for _ in range(self.random.randint(0, 2 + depth)):
            scope += self.random.choice(simple + nested)(scope, depth - 1)
        return scope

    def insert(self, scope, _):
        element, target = self.element(scope), self.pick(scope)
        return [self.define(f"tensor.insert {element} into {target}[{self.index()}] : {self.type}")]

    def generic(self, scope, _):
        x, old, t = self.new(), self.new(), self.type
        maps = f"indexing_maps = [{self.random.choice([ALL, ALL, MIRRORED])}, {ALL}]"
        result = self.define(
            f'linalg.generic {{{maps}, iterator_types = ["parallel"]}} '
            f"ins({self.pick(scope)} : {t}) outs({self.pick(scope)} : {t}) {{\n"
            f"^bb0({x}: i32, {old}: i32):"
        )
        other = self.random.choice([x, old, None]) or self.element(scope)
        total = self.define(f"arith.addi {x}, {other} : i32")
        self.lines.append(f"linalg.yield {total} : i32\n}} -> {t}")
        return [result]

    def tile(self, scope, _):
        spans = ["[0] [2] [1]", "[1] [2] [1]", "[1] [2] [2]"]
        whole, span, part_type = self.pick(scope), self.random.choice(spans), "tensor<2xi32>"
        part = self.define(f"tensor.extract_slice {whole}{span} : {self.type} to {part_type}")
        made = []
        for _ in range(self.random.randrange(3)):
            element = self.element(scope) if self.random.random() < 0.3 else "%seven"
            part = self.define(f"tensor.insert {element} into {part}[%c1] : {part_type}")
            made += self.insert(scope, 0) if self.random.random() < 0.2 else []
        if self.random.random() < 0.3:
            whole, span = self.pick(scope + made), self.random.choice(spans)
        result = self.define(
            f"tensor.insert_slice {part} into {whole}{span} : {part_type} into {self.type}"
        )
        if self.random.random() < 0.3:
            made += self.insert([result], 0)
            late = self.define(f"tensor.extract {part}[%c0] : {part_type}")
            self.lines.append(f"vector.print {late} : i32")
        return [*made, result]

    def other(self, scope, _):
        a, b, t = self.pick(scope), self.pick(scope), self.type
        text = self.random.choice(
            [
                f"arith.subi {a}, {b} : {t}",
                f"arith.select {self.condition(scope)}, {a}, {b} : {t}",
                f"linalg.fill ins(%seven : i32) outs({a} : {t}) -> {t}",
                f"linalg.add ins({a}, {b} : {t}, {t}) outs({self.pick(scope)} : {t}) -> {t}",
                f"func.call @edit({a}) : ({t}) -> {t}",
                f"tensor.extract_slice {a}[0] [{'%c4' if '?' in t else 4}] [1] : {t} to {t}",
            ]
        )
        return [self.define(text)]

    def unranked(self, scope, _):
        hidden = self.define(f"tensor.cast {self.pick(scope)} : {self.type} to tensor<*xi32>")
        return [self.define(f"tensor.cast {hidden} : tensor<*xi32> to {self.type}")]

    def two_results(self, text):
        name = self.new()
        self.lines.append(f"{name}:2 = {text}")
        return [f"{name}#0", f"{name}#1"]

    def end(self, terminator, scope, depth, closing="}"):
        scope = self.statements(scope, depth)
        self.lines.append(f"{terminator} {self.pair(scope)}\n{closing}")

    def loop(self, scope, depth):
        a, b, trips = self.new(), self.new(), self.random.randrange(4)
        dialect, bounds = self.random.choice(
            [("scf", f"%c0 to %c{trips} step %c1"), ("affine", f"0 to {trips}")]
        )
        results = self.two_results(
            f"{dialect}.for {self.new()} = {bounds} iter_args({a} = {self.pick(scope)}, "
            f"{b} = {self.pick(scope)}) -> ({self.type}, {self.type}) {{"
        )
        self.end(f"{dialect}.yield", [*scope, a, b], depth)
        return results

    def branch(self, scope, depth):
        results = self.two_results(
            f"scf.if {self.condition(scope)} -> ({self.type}, {self.type}) {{"
        )
        self.end("scf.yield", scope, depth, "} else {")
        self.end("scf.yield", scope, depth)
        return results

    def repeat(self, scope, depth):
        name, n, a, m, b = (self.new() for _ in range(5))
        types = f"index, {self.type}"
        inits = f"{n} = %c0, {a} = {self.pick(scope)}"
        self.lines.append(f"{name}:2 = scf.while ({inits}) : ({types}) -> ({types}) {{")
        go_on = self.define(f"arith.cmpi slt, {n}, {self.index()} : index")
        passed = self.pick(self.statements([*scope, a], 0))
        self.lines.append(f"scf.condition({go_on}) {n}, {passed} : {types}\n}} do {{")
        self.lines.append(f"^bb0({m}: index, {b}: {self.type}):")
        passed = self.pick(self.statements([*scope, b], depth))
        self.lines.append(
            f"scf.yield {self.define(f'arith.addi {m}, %c1 : index')}, {passed} : {types}\n}}"
        )
        return [f"{name}#1"]

    def blocks(self, scope, depth):
        """A loop of branches, with a side exit."""
        t, (head, body, side, done) = self.type, (self.new("^") for _ in range(4))
        results = self.two_results(f"scf.execute_region -> ({t}, {t}) {{")
        n, a, b = self.new(), self.new(), self.new()
        self.lines.append(f"cf.br {head}(%c0, {self.pick(scope)} : index, {t})")
        self.lines.append(f"{head}({n}: index, {a}: {t}):")
        scope = self.statements([*scope, a], 0)
        go_on = self.define(f"arith.cmpi slt, {n}, {self.index()} : index")
        self.lines.append(f"cf.cond_br {go_on}, {body}, {done}({self.pick(scope)} : {t})\n{body}:")
        inner = self.statements(scope, depth)
        step, stays = self.define(f"arith.addi {n}, %c1 : index"), self.condition(inner)
        self.lines.append(
            f"cf.cond_br {stays}, {head}({step}, {self.pick(inner)} : index, {t}), {side}"
        )
        self.lines.append(f"{side}:\ncf.br {done}({self.pick(inner)} : {t})\n{done}({b}: {t}):")
        self.end("scf.yield", [*scope, b], 0)
        return results


def tangle(seed):
    """The text of a function @f, from one tensor of four i32 to two."""
    program = Tangle(seed)
    t, lines = program.type, program.lines
    lines.append(f"func.func @edit(%t: {t}) -> {t} {{")
    lines += ["%at = arith.constant 2 : index", "%x = arith.constant -5 : i32"]
    lines += [f"%r = tensor.insert %x into %t[%at] : {t}", f"return %r : {t}", "}"]
    lines.append(f"func.func @f(%x: {t}) -> ({t}, {t}) {{")
    lines += [f"%c{n} = arith.constant {n} : index" for n in range(5)]
    lines.append("%seven = arith.constant 7 : i32")
    lines.append("%dense = arith.constant dense<[10, 21, 30, 41]> : tensor<4xi32>")
    lines.append(f"%fixed = tensor.cast %dense : tensor<4xi32> to {t}")
    lines.append(f"%own = arith.muli %x, %fixed : {t}")
    program.end("return", program.statements(["%x", "%fixed", "%own"], 2), 2)
    return "\n".join(lines)
