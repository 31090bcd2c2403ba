"""Prepares a function's blocks for translation: their order, their live variables, and the index checks of loops.

A check in a loop is a branch before each load, which keeps a GPU from issuing several loads at once. So an innermost
`for` loop exists twice. A `hoist` block before it tests once that the whole range lies inside the arrays that the
counter indexes, and then enters a copy that neither checks those indices nor wraps them. Otherwise the loop runs as
written, and faults at the same item as Python would.

    before --> hoist --> copy without those checks --+--> after
                  +----> loop as written ------------+
"""

import types
from dataclasses import dataclass

from . import bytecode
from .bytecode import Block, Blocks, Statement, reverse_postorder


@dataclass
class Graph:
    """Blocks are numbered in reverse postorder, so an edge that does not lead to a greater number closes a loop."""

    blocks: list[Block]
    live: list[set[str]]  # the variables that each block may read before it assigns to them


def _loop_body(blocks: Blocks, order: list[int], head: int) -> set[int]:
    """The blocks from which the loop can come round to `head` again, and `head` itself."""
    later = order[order.index(head) :]
    body, pending = {head}, [head]
    while pending:
        target = pending.pop()
        found = [label for label in later if label not in body and target in blocks[label].successors]
        body.update(found)
        pending += found
    return body


def _duplicate_loop(blocks: Blocks, head: int, body: set[int]) -> None:
    hoist = max(blocks) + 1
    copies = {label: hoist + 1 + i for i, label in enumerate(sorted(body))}
    for label, block in blocks.items():
        if label not in body:
            block.successors = [hoist if successor == head else successor for successor in block.successors]
    for label, copy in copies.items():
        successors = [copies.get(successor, successor) for successor in blocks[label].successors]
        blocks[copy] = Block(blocks[label].statements, successors, hoists=hoist)
    loop = blocks[head].statements[-1]
    assigned = {statement.target for label in body for statement in blocks[label].statements}
    blocks[hoist] = Block([Statement("hoist", None, loop.operands, loop.line, assigned)], [copies[head], head])


def _duplicate_innermost_loops(blocks: Blocks, first: int) -> None:
    order = reverse_postorder(blocks, first)
    heads = [label for label in order if blocks[label].statements[-1].op == "loop"]
    for head, body in [(head, _loop_body(blocks, order, head)) for head in heads]:
        indexes = any(each.op in ("item", "set_item", "call") for label in body for each in blocks[label].statements)
        if indexes and len(body.intersection(heads)) == 1 and len(blocks[head].statements) == 1:
            _duplicate_loop(blocks, head, body)


def _live_variables(blocks: list[Block]) -> list[set[str]]:
    live: list[set[str]] = [set() for _ in blocks]
    changed = True
    while changed:
        changed = False
        for label in reversed(range(len(blocks))):
            needed = {name for successor in blocks[label].successors for name in live[successor]}
            for statement in reversed(blocks[label].statements):
                needed.discard(statement.target or "")
                needed.update(statement.operands)
            changed, live[label] = changed or needed != live[label], needed
    return live


def graph_of(code: types.CodeType) -> Graph:
    blocks = bytecode.read(code)
    first = min(blocks)
    _duplicate_innermost_loops(blocks, first)
    number = {label: i for i, label in enumerate(reverse_postorder(blocks, first))}
    ordered = []
    for label in number:
        block = blocks[label]
        hoists = None if block.hoists is None else number[block.hoists]
        ordered.append(Block(block.statements, [number[successor] for successor in block.successors], hoists))
    return Graph(ordered, _live_variables(ordered))
