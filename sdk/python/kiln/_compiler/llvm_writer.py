"""Writes one LLVM function as C++: a variable per value, a label per block, a statement per instruction.

Integers are unsigned, so that they wrap, and are cast where an instruction is signed. Pointers are `char*`. Where LLVM
leaves an instruction undefined, as for a division by zero, it gets the value that it has in the user's own code.
"""

import re
from typing import Any

from .._faults import string_literal
from .numba_target import FAULT_PREFIX
from .values import Refusal

_TYPES = {"i1": "bool", "float": "float", "double": "double", "ptr": "char*"} | {
    f"i{width}": f"uint{width}" for width in (8, 16, 32, 64)
}
_WRAPPING = {"add": "+", "sub": "-", "mul": "*", "and": "&", "or": "|", "xor": "^"}
_GUARDED = {"udiv": "quotient", "urem": "remainder", "shl": "shift_left", "lshr": "shift_right"}
_SIGNED = {"sdiv": "quotient", "srem": "remainder", "ashr": "shift_right"}
_FLOATING = {"fadd": "+", "fsub": "-", "fmul": "*", "fdiv": "/"}
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_CASTS = {"trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp", "ptrtoint", "inttoptr"}
_FLAGS = re.compile(r"\b(?:nsw|nuw|nusw|exact|inbounds|disjoint|nneg|samesign|fast|nnan|ninf|nsz|arcp|afn|tail) ")

# The C library's functions, by their names for double, and other names that LLVM and Numba have for some.
_MATH = {name: name for name in """
    acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 fabs floor fma fmax fmin
    fmod hypot ldexp lgamma log log10 log1p log2 nearbyint nextafter pow rint round sin sinh sqrt tan tanh trunc
    """.split()}  # fmt: skip
_MATH |= {
    "gamma": "tgamma",
    "powi": "pow",
    "minnum": "fmin",
    "maxnum": "fmax",
    "roundeven": "rint",
    "atan2_fixed": "atan2",
}
_CALLS = {
    "numba_frexp": "frexp({0}, (int*){1})",
    "numba_frexpf": "frexpf({0}, (int*){1})",
    "numba_cpow": "*(complex128*){2} = py::complex_power(*(complex128*){0}, *(complex128*){1})",
    "numba_cpowf": "*(complex64*){2} = py::complex_power(*(complex64*){0}, *(complex64*){1})",
    "llvm.memcpy": "memcpy({0}, {1}, {2})",
    "llvm.memset": "memset({0}, {1}, {2})",
    "llrint": "py::saturate<int64>(rint({0}))",
    "llvm.llrint": "py::saturate<int64>(rint({0}))",
    "llvm.trap": '::kiln::jit::fault("RuntimeError: a library function failed", file, line, function)',
    "llvm.ctpop": "__popcll({0})",
    "llvm.ctlz": "__clzll({0}) - 64 + 8 * sizeof({0})",
    "llvm.cttz": "{0} ? __ffsll({0}) - 1 : 8 * sizeof({0})",
    "llvm.expect": "{0}",
    "llvm.stacksave": "nullptr",
    "llvm.stackrestore": "",
    "llvm.assume": "",
    "NRT_incref": "",
    "NRT_decref": "",
    "llvm.lifetime": "",
    "llvm.experimental": "",
}


def _split(text: str) -> list[str]:
    """Splits at the commas that are outside all brackets."""
    parts, depth = [""], 0
    for character in text:
        depth += (character in "([{<") - (character in ")]}>")
        if character == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts if part.strip()]


def _typed(text: str) -> tuple[str, str]:
    """Splits an operand into its type and its value, dropping any attributes between them."""
    if text[0] not in "[{":
        if "@" in text:
            raise Refusal("it uses a string or a constant table")
        return text.split()[0], text.split()[-1]
    depth = 0
    for end, character in enumerate(text):
        depth += (character in "[{") - (character in "]}")
        if depth == 0:
            return text[: end + 1], text[end + 1 :].strip()
    raise ValueError(text)


def _member(kind: str, index: str) -> tuple[str, str]:
    """How C++ selects a part of an aggregate, and that part's type."""
    if kind[0] == "[":
        return f".e[{index}]", kind[1:-1].split(" x ", 1)[1]
    return f".f{index}", _split(kind[1:-1])[int(index)]


class _Writer:
    def __init__(self) -> None:
        self.structs: dict[str, str] = {}
        self.definitions: list[str] = []
        self.variables: list[str] = []

    def type(self, kind: str) -> str:
        if kind[0] in "[{" and kind not in self.structs:
            if kind[0] == "[":
                length, element = kind[1:-1].split(" x ", 1)
                members = f"{self.type(element)} e[{max(int(length), 1)}];"
            else:
                members = " ".join(f"{self.type(part)} f{i};" for i, part in enumerate(_split(kind[1:-1])))
            self.structs[kind] = f"S{len(self.structs)}_"
            self.definitions.append(f"struct {self.structs[kind]} {{ {members} }};")
        if kind not in _TYPES and kind not in self.structs:
            raise Refusal(f"it needs the LLVM type {kind}")
        return _TYPES.get(kind) or self.structs[kind]

    def value(self, kind: str, text: str) -> str:
        name = self.type(kind)
        if text[0] == "%":
            return text[1:]
        if text in ("undef", "poison", "zeroinitializer", "null"):
            return f"{name}{{}}" if kind[0] in "[{" else f"({name})0"
        if kind[0] in "[{":
            parts = ", ".join(self.operand(part) for part in _split(text[1:-1]))
            return f"{name}{{{{{parts}}}}}" if kind[0] == "[" else f"{name}{{{parts}}}"
        if kind in ("float", "double"):  # LLVM writes both as doubles
            return f"({name})py::bits<double>({text}ULL)" if text.startswith("0x") else f"({name})({text})"
        return text if kind == "i1" else f"({name}){int(text) % 2**64}ULL"

    def operand(self, text: str) -> str:
        return self.value(*_typed(text))

    def signed(self, kind: str, value: str) -> str:
        return f"-(int){value}" if kind == "i1" else f"({self.type(kind).removeprefix('u')}){value}"

    def narrow(self, kind: str, expression: str) -> str:
        return f"({expression}) & 1" if kind == "i1" else f"({self.type(kind)})({expression})"

    def binary(self, opcode: str, operands: list[str]) -> str:
        predicate = ""
        if opcode in ("icmp", "fcmp"):
            predicate, operands[0] = operands[0].split(" ", 1)
        kind, left = _typed(operands[0])
        a, b = self.value(kind, left), self.value(kind, operands[1])
        if opcode in _SIGNED or predicate[:1] == "s":
            a, b = self.signed(kind, a), self.signed(kind, b)
        if opcode == "fcmp":
            ordered = f"({a} == {a} && {b} == {b})"
            special = {"ord": ordered, "uno": f"!{ordered}", "true": "true", "false": "false"}
            guard = f"{ordered} &&" if predicate[0] == "o" else f"!{ordered} ||"
            return special.get(predicate) or f"{guard} {a} {_COMPARISONS[predicate[1:]]} {b}"
        if opcode == "icmp":
            return f"{a} {_COMPARISONS[predicate[-2:]]} {b}"
        if opcode in _WRAPPING:  # C++ would promote small operands to a signed int
            return self.narrow(kind, f"({a} + 0U) {_WRAPPING[opcode]} {b}")
        if opcode in _FLOATING:
            return self.narrow(kind, f"{a} {_FLOATING[opcode]} {b}")
        return self.narrow(kind, f"py::{(_GUARDED | _SIGNED)[opcode]}({a}, {b})")

    def cast(self, opcode: str, text: str, to: str) -> str:
        kind, source = _typed(text.rpartition(" to ")[0])
        value = self.value(kind, source)
        if opcode == "bitcast":
            return f"py::bits<{self.type(to)}>({value})"
        if opcode in ("sext", "sitofp"):
            value = self.signed(kind, value)
        if opcode in ("fptosi", "fptoui") and to != "i1":
            value = f"py::saturate<{self.type(to).removeprefix('u' if opcode == 'fptosi' else '')}>({value})"
        return self.narrow(to, value)

    def address(self, kind: str, base: str, indices: list[str]) -> str:
        steps = [_typed(index) for index in indices]
        path = f"(({self.type(kind)}*){self.operand(base)})[{self.signed(steps[0][0], self.value(*steps[0]))}]"
        for index_kind, index in steps[1:]:
            selector, kind = _member(kind, self.value(index_kind, index) if kind[0] == "[" else index)
            path += selector
        return f"(char*)&{path}"

    def call(self, text: str) -> str:
        match = re.search(r'@"?([^"(]+)"?\((.*)\)', text)
        if match is None:
            raise Refusal("it calls a function through a pointer")
        name = match[1]
        if name.startswith(FAULT_PREFIX):
            what = bytes.fromhex(name.removeprefix(FAULT_PREFIX)).decode()
            return f"::kiln::jit::fault({string_literal(what)}, file, line, function)"
        short = ".".join(name.split(".")[:2])
        if _CALLS.get(short) == "":
            return ""
        operands = [_typed(operand) for operand in _split(match[2])]
        arguments = [self.value(*operand) for operand in operands]
        if short in _CALLS:
            return _CALLS[short].format(*arguments)
        stem = short.removeprefix("llvm.").removeprefix("numba_")
        single = bool(operands) and operands[0][0] == "float"
        if single and not name.startswith("llvm."):
            stem = stem.removesuffix("f")
        if stem not in _MATH:
            raise Refusal(f"it needs the function {name}, which operators do not have")
        arguments = [self.signed(k, a) if k[0] == "i" else a for (k, _), a in zip(operands, arguments, strict=True)]
        return f"{_MATH[stem]}{'f' if single else ''}({', '.join(arguments)})"

    def expression(self, target: str, kind: str, opcode: str, text: str) -> str:
        """What an instruction assigns to `target`, or else its statement."""
        operands = [part for part in _split(text) if not part.startswith(("!", "align "))]
        alignment = (re.findall(r", align (\d+)", text) or [1])[0]
        match opcode:
            case "icmp" | "fcmp":
                return self.binary(opcode, operands)
            case "phi":
                self.variables.append(f"{self.type(kind)} {target}next;")
                return f"{target}next"
            case "alloca":
                count = int(_typed(operands[1])[1]) if operands[1:] else 1
                self.variables.append(f"alignas({alignment}) {self.type(operands[0])} {target}memory[{count}];")
                return f"(char*){target}memory"
            case "load":
                return f"py::load<{self.type(kind)}, {alignment}>({self.operand(operands[1])})"
            case "store":
                stored = self.type(_typed(operands[0])[0])
                return f"py::store<{stored}, {alignment}>({self.operand(operands[1])}, {self.operand(operands[0])})"
            case "getelementptr":
                return self.address(operands[0], operands[1], operands[2:])
            case "extractvalue" | "insertvalue":
                path, part = "", _typed(operands[0])[0]
                for index in operands[1 if opcode == "extractvalue" else 2 :]:
                    selector, part = _member(part, index)
                    path += selector
                whole = self.operand(operands[0])
                return (
                    whole + path
                    if opcode == "extractvalue"
                    else f"{whole}; {target}{path} = {self.operand(operands[1])}"
                )
            case "select":
                return "{} ? {} : {}".format(*map(self.operand, operands))
            case "fneg" | "freeze":
                return ("-" if opcode == "fneg" else "") + self.operand(operands[0])
            case "frem":
                return f"fmod({self.operand(operands[0])}, {self.value(kind, operands[1])})"
            case "call":
                return self.call(text)
            case "br":
                jumps = [f"goto {operand.split('%')[1]};" for operand in operands if operand.startswith("label")]
                return jumps[0] if len(jumps) == 1 else f"if ({self.operand(operands[0])}) {' else '.join(jumps)}"
            case "ret" | "unreachable":
                return "return"
        if opcode in _CASTS or opcode == "bitcast":
            return self.cast(opcode, operands[0], kind)
        if opcode in _WRAPPING | _GUARDED | _SIGNED | _FLOATING:
            return self.binary(opcode, operands)
        raise Refusal(f"it needs the LLVM instruction {opcode}")


def translate(function: Any) -> str:
    """Defines `run` from an llvmlite function of a frame. It also takes the place in the user's code that calls it."""
    if "@NRT_MemInfo_" in str(function):
        raise Refusal("it allocates memory")
    names = {"frame": "frame"}

    def rename(name: str) -> str:
        return names.setdefault(name, f"v{len(names)}_")

    writer = _Writer()
    kinds = (str(instruction.type) for block in function.blocks for instruction in block.instructions)
    blocks: dict[str, list[str]] = {}
    handed_on: dict[str, list[str]] = {}  # what each block leaves for the phis of its successors
    for line in str(function).partition("{\n")[2].splitlines():
        if label := re.match(r'("[^"]*"|[-\w$.]+):', line):
            statements = blocks[rename(label[1])] = []
        elif line.startswith("  "):
            line = re.sub(r'%("[^"]*"|[-\w$.]+)', lambda match: "%" + rename(match[1]), line.strip())
            target, _, instruction = _FLAGS.sub("", line).rpartition(" = ")
            opcode, _, text = instruction.partition(" ")
            target, kind = target[1:], next(kinds)
            code = writer.expression(target, kind, opcode, text)
            if code:
                statements.append(f"{target} = {code};" if target else f"{code};")
            if target:
                writer.variables.append(f"{writer.type(kind)} {target};")
            for incoming in _split(text[len(kind) :]) if opcode == "phi" else ():
                value, source = _split(incoming[1:-1])
                handed_on.setdefault(source[1:], []).append(f"{target}next = {writer.value(kind, value)};")
    body = [
        line
        for label, (*statements, jump) in blocks.items()
        for line in (f"{label}:", *statements, *handed_on.get(label, ()), jump)
    ]
    head = "__forceinline__ void run(char* frame, const char* file, int line, const char* function) {"
    return "\n".join([*writer.definitions, head, *writer.variables, *body, "}"])
