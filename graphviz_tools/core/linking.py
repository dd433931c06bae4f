"""Turns the blocks that a reader built, named as in the file, into blocks with unique names in a runnable order."""

import heapq
from collections import ChainMap, Counter
from collections.abc import Callable, Iterator

from .errors import LoadError, did_you_mean
from .limits import limits
from .ops import Argument, Block, Op, Operand
from .source import Text


def link(body: Block, text: Text) -> None:
    """Rename and reorder `body` in place. An undefined value or a cycle is a LoadError."""
    _Linker(body, text).link(body, ChainMap(), "")
    _order_state(body)


def _blocks(block: Block, depth: int = 0) -> Iterator[Block]:
    limits.check("nesting", depth, "The nesting of blocks")
    yield block
    for op in block.ops:
        for inner in op.blocks:
            yield from _blocks(inner, depth + 1)


def _defined(block: Block) -> set[str]:
    return {*block.params, *(name for op in block.ops for name in op.results)}


def free_names(op: Op) -> set[str]:
    """The values from outside that an op reads, itself or in its blocks."""
    names = {name for _, name in op.reads()}
    for block in op.blocks:
        known = set(block.params)
        for inner in block.ops:
            names |= free_names(inner) - known
            known.update(inner.results)
        names |= set(block.outputs) - known
    return names


class _Linker:
    def __init__(self, body: Block, text: Text) -> None:
        self.text = text
        self.blocks_defining = Counter(name for block in _blocks(body) for name in _defined(block))
        self.taken: set[str] = set()
        self.uses: Counter[str] = Counter()

    def link(self, block: Block, outer: ChainMap[str, str], path: str, owner: Op | None = None) -> None:
        self._sort(block, outer)
        visible = outer.new_child()
        visible.update({name: self._claim(name, path) for name in block.params})
        block.params = {visible[name]: type_ for name, type_ in block.params.items()}
        for op in block.ops:
            self._link_op(op, visible, path)
        block.outputs = tuple(self._resolve(name, visible, owner) for name in block.outputs)

    def _link_op(self, op: Op, visible: ChainMap[str, str], path: str) -> None:
        def operand(used: Operand) -> Operand:
            if not isinstance(used, str):
                return used
            # A state is always addressed by its input's name, whatever was assigned to that name since.
            if op.state == ("read", used) and used in visible:
                return used
            return self._resolve(used, visible, op)

        op.args = {param: _map(operand, argument) for param, argument in op.args.items()}
        results = tuple(self._claim(name, path) for name in op.results)
        op.name = results[0] if results else self._number(op.type, first=1)
        for index, inner in enumerate(op.blocks):
            inner.label = inner.label or f"block{index}"
            self.link(inner, visible, f"{op.name}/{inner.label}/", op)
        visible.update(zip(op.results, results, strict=True))
        op.results = results

    def _claim(self, name: str, path: str) -> str:
        if self.blocks_defining[name] > 1:
            name = path + name
        if name in self.taken:
            return self._number(name, first=2)
        self.taken.add(name)
        return name

    def _number(self, stem: str, first: int) -> str:
        while True:
            name = f"{stem}@{self.uses[stem] + first}"
            self.uses[stem] += 1
            if name not in self.taken and name not in self.blocks_defining:
                self.taken.add(name)
                return name

    def _resolve(self, name: str, visible: ChainMap[str, str], user: Op | None) -> str:
        try:
            return visible[name]
        except KeyError:
            subject = "the list of outputs" if user is None else user.type
            hint = did_you_mean(name, visible) or " Check that the program is whole."
            raise self._error(user, f"{subject} uses {name!r}, which is never defined.{hint}") from None

    def _error(self, op: Op | None, message: str) -> LoadError:
        if op is None or op.span is None or self.text.generated:
            return LoadError(f"{self.text.name}: {message}")
        return self.text.error(op.span.start, message)

    def _sort(self, block: Block, outer: ChainMap[str, str]) -> None:
        """Move an op after the one that defines its operand, and otherwise keep the file's order."""
        first = {name: index for index, op in reversed(list(enumerate(block.ops))) for name in op.results}
        needs = [
            {first[name] for name in free_names(op) if name in first and name not in block.params and name not in outer}
            for op in block.ops
        ]
        if all(needed < index for index, needed_ops in enumerate(needs) for needed in needed_ops):
            return
        users: list[list[int]] = [[] for _ in needs]
        for index, needed_ops in enumerate(needs):
            for needed in needed_ops:
                users[needed].append(index)
        ready = [index for index, needed_ops in enumerate(needs) if not needed_ops]
        order = []
        while ready:
            order.append(index := heapq.heappop(ready))
            for user in users[index]:
                needs[user].remove(index)
                if not needs[user]:
                    heapq.heappush(ready, user)
        if len(order) < len(needs):
            raise self._cycle(block, needs)
        block.ops = [block.ops[index] for index in order]

    def _cycle(self, block: Block, needs: list[set[int]]) -> LoadError:
        seen: dict[int, int] = {}
        index = next(index for index, needed_ops in enumerate(needs) if needed_ops)
        while index not in seen:
            seen[index] = len(seen)
            index = min(needs[index])
        names = [block.ops[member].results[0] for member in [*list(seen)[seen[index] :], index]]
        chain = " needs ".join(names if len(names) < 9 else [*names[:6], "…", names[-1]])
        return self._error(block.ops[index], f"these values form a cycle: {chain}. A value cannot depend on itself.")


def _map(change: Callable[[Operand], Operand], argument: Argument) -> Argument:
    return tuple(map(change, argument)) if isinstance(argument, tuple) else change(argument)


def _order_state(body: Block) -> None:
    last_write: dict[str, tuple[str, ...]] = {}
    reads_since: dict[str, list[str]] = {}
    for op in body.walk():
        if op.state is None:
            continue
        access, state = op.state
        op.after = last_write.get(state, ())
        if access == "read":
            reads_since.setdefault(state, []).append(op.name)
        else:
            op.after += tuple(reads_since.pop(state, ()))
            last_write[state] = (op.name,)
