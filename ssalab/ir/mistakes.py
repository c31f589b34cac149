"""The messages for mistakes that any operation can make: the line, the cause and the repair."""

from __future__ import annotations

from ssalab.ir.core import Block, Operation, Value
from ssalab.ir.diagnostics import VerifyError
from ssalab.ir.dominance import path_avoiding
from ssalab.ir.types import FloatType, IntegerType, Type, i1, index

TENSOR_IS_NOT_MEMORY = (
    "a tensor is a value, not memory. tensor.extract reads an element, and\n"
    "%new = tensor.insert %x into %old[%i] makes a new tensor with one changed"
)


def name_of(value: Value, fallback: str) -> str:
    """How to spell `value` in a suggested line of code."""
    return f"%{value.name}" if value.name else fallback


def out_of_scope(user: Operation, value: Value) -> VerifyError:
    holder = value.block.parent if value.block else None
    if holder is None:
        return user.error(
            f"{value} is used by {user.name}, but its definition is no longer in the program",
            help="replace the uses of an operation's results before erasing it",
        )
    around_user = list(user.ancestors())
    left = [op for op in (holder, *holder.ancestors()) if op not in around_user]
    where = f"it is defined on line {value.location.line}"
    if any(op.is_isolated for op in left) or (not left and holder.is_isolated):
        return user.error(
            f"{value} belongs to another function, or to none",
            note=f"{where}, and a function sees only its own values",
            help="pass it in as an argument, or define it again here",
            at=value,
        )
    if not left:
        advice = f"define it before the {holder.name}, or again in this region"
        if holder.name == "scf.while":
            advice = "values cross between its regions through scf.condition and scf.yield.\n"
            advice += "Pass it there, and use this region's argument"
        return user.error(
            f"{value} is used in one region of the {holder.name}, but defined in another",
            note=f"{where}, and a value ends with its region",
            help=advice,
            at=value,
        )
    note = f"{where}, and a value ends with its region"
    if user.location.source.is_python and value.name:
        note += f".\nIn Python, `{value.name} = ...` rebinds a name: it updates no earlier value"
    advice = holder.advice_to_carry_out(value)
    if len(left) > 1:
        outer = " and then the ".join(op.name for op in left[1:])
        advice += f".\nThen yield that result through the {outer} around it"
        if any(op.name.endswith(".for") for op in left[1:]):
            advice += ", with iter_args"
    message = f"{value} is used outside the {holder.name} that defines it"
    return user.error(message, note, advice, at=value)


def not_dominated(user: Operation, value: Value, home: Block, here: Block) -> VerifyError:
    assert home.region is not None
    path = [f"^{block.label or 'entry'}" for block in path_avoiding(home.region, home, here)]
    shown = " -> ".join(path if len(path) < 8 else [*path[:3], "...", *path[-3:]])
    return user.error(
        f"{value} is not defined on every path to this block",
        note=f"it is defined on line {value.location.line}, in {home}, which does not dominate "
        f"{here}:\nthe path {shown} goes around it",
        help=f"give the block where the paths meet an argument of type {value.type}, "
        "and have each\nbranch to it pass a value",
        at=value,
    )


def used_too_early(user: Operation, value: Value) -> VerifyError:
    if value.op is user:
        return user.error(
            f"{value} is used in its own definition",
            note="an SSA value is defined once, so there is no earlier value of this name to read",
            help="start from another value. To accumulate in a loop, use iter_args",
            at=value,
        )
    if value.op is not None and value.op.contains(user):
        return user.error(
            f"{value} is used inside the {value.op.name} that defines it",
            note=f"the results of the {value.op.name} exist only once it has finished",
            help="inside a loop, the value so far is the block argument named in iter_args",
            at=value,
        )
    return user.error(
        f"{value} is used before it is defined",
        note=f"its definition is on line {value.location.line}",
        help="move the definition above this line",
        at=value,
    )


def defined_twice(name: str, first: Operation, second: Operation) -> VerifyError:
    advice = "give one of them another name"
    if "// -----" in second.location.source.text[first.location.end : second.location.start]:
        advice = "a // ----- line stands between them, so this text holds several programs.\n"
        advice += "Keep one, or read each by itself with ssalab opt --split-input-file"
    note = f"its first definition is on line {first.location.line}"
    return second.error(f"@{name} is defined twice", note, advice)


def missing_terminator(parent: Operation, block: Block) -> VerifyError:
    if parent.name == "func.func":
        advice = "end it with return, or with a branch such as cf.br"
    elif parent.location.source.is_python:
        advice = "fill the region in a with block, as in `with b.for_(0, n) as loop:`"
    else:
        advice = f"end it with the operation that hands control back to the {parent.name}"
    what = f"{block}" if block.label else f"the body of this {parent.name}"
    return VerifyError(
        f"{what} does not end with a terminator",
        block.last.location if block.last else block.location,
        note="control never falls off the end of a block: its last operation says where to go",
        help=advice,
    )


def code_after_terminator(terminator: Operation) -> VerifyError:
    assert terminator.next is not None
    return terminator.next.error(
        f"{terminator.next.name} comes after {terminator.name}, so it could never run",
        note=f"the {terminator.name} on line {terminator.location.line} is a terminator, "
        "and must be last in its block",
        help=f"move this operation above the {terminator.name}",
    )


def conversion_advice(value: Value, wanted: Type) -> str:
    """The operation that turns `value` into a `wanted`, if one does."""
    have, want = value.type.element, wanted.element
    name = name_of(value, "%x")
    container = type(value.type).__name__.removesuffix("Type").lower()
    if container == "memref" and wanted is have:
        return f"a memref is a place, not a number: read it with memref.load {name}[...]"
    if container == "tensor" and wanted is have:
        return f"a tensor is not a number, even with one element: use tensor.extract {name}[...]"
    if value.type.with_element(want) != wanted:
        castable = type(value.type) is type(wanted) and container != "vector" and have is want
        return f"if they can agree at run time, convert with {container}.cast" if castable else ""
    match have, want:
        case _ if container == "memref":
            return ""
        case _ if want is i1:
            return "make a truth value by comparing, with arith.cmpi or arith.cmpf"
        case FloatType(), FloatType() if have.width != want.width:
            cast = "extf" if have.width < want.width else "truncf"
        case IntegerType(), IntegerType() if index in (have, want):
            cast = "index_cast"
        case IntegerType(), IntegerType():
            cast = "trunci" if have.width > want.width else "extui" if have is i1 else "extsi"
        case IntegerType(), FloatType() if have is not index:
            cast = "uitofp" if have is i1 else "sitofp"
        case FloatType(), IntegerType() if want is not index:
            cast = "fptosi"
        case (IntegerType(), FloatType()) | (FloatType(), IntegerType()):
            return (
                "convert in two steps, through i64: only arith.index_cast takes or gives an index"
            )
        case _:
            return ""
    return f"MLIR never converts by itself: use arith.{cast} {name} : {value.type} to {wanted}"
