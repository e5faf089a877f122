"""Keeps Dask from loading chunks faster than a chain of tasks can use them.

Only one link of a chain can run at a time. A scheduler would give every other thread a chunk to load, and the whole
array would pile up in memory. So the first task of each chunk is made to wait for an earlier link.

Every task keeps its key, and so runs once. Where another collection in the same computation has that task too, Dask
keeps one of the two versions, and at worst loads ahead.
"""

from typing import Any, Dict, Hashable, List, NamedTuple, Sequence, Set, Tuple

from dask.core import get_dependencies, istask, toposort
from dask.highlevelgraph import HighLevelGraph, MaterializedLayer

Key = Tuple[Any, ...]


class Turn(NamedTuple):
    chunks: List[Key]
    after: List[Key]  # the tasks that loading them waits for. These need only the chunks of earlier turns


def paced_graph(name: str, tasks: Dict[Key, Any], inputs: Sequence[Any], turns: List[Turn]) -> Any:
    """Return the graph of ``tasks``, which read the Dask arrays ``inputs``."""
    plain = HighLevelGraph.from_collections(name, tasks, dependencies=inputs)
    # Our layer's versions of the tasks would lose annotations, such as the need for a GPU.
    if not any(turn.after for turn in turns) or any(layer.annotations for layer in plain.layers.values()):
        return plain
    graph = dict(plain.to_dict())
    _add_waits(name, graph, turns)
    # Dask fuses a layer into the only one that uses it, under other keys. That would run its tasks a second time.
    earlier = set(plain.layers) - {name}
    return HighLevelGraph({**plain.layers, name: _PacedLayer(graph)}, {**plain.dependencies, name: earlier})


class _PacedLayer(MaterializedLayer):  # type: ignore[misc]
    """A whole graph, whose tasks must win over the plain versions in the layers below it."""

    def cull(self, keys: Set[Hashable], all_hlg_keys: Any) -> Tuple[Any, Dict[Hashable, Set[Hashable]]]:
        """Return the needed tasks, with their dependencies in an order that leaves the lower layers no task to supply.

        Dask walks them in order, strikes each key off those that it still wants, and adds what that key needs. A lower
        layer then supplies the keys that are left, or all of its tasks if none is. So a task comes before those that it
        needs, except that the signals, which no other layer has, come first and stay wanted.
        """
        layer, needs = super().cull(keys, all_hlg_keys)
        inside = {key: (needs.keys() & needed) - {key} for key, needed in needs.items()}  # a future needs itself
        order = reversed(toposort(inside, dependencies=inside))
        return layer, {key: needs[key] for key in sorted(order, key=lambda key: not _is_signal(key))}


def _is_signal(key: Hashable) -> bool:
    return isinstance(key, tuple) and str(key[0]).startswith("wait-")


def _add_waits(name: str, graph: Dict[Hashable, Any], turns: List[Turn]) -> None:
    """Make each task that starts from stored data alone wait for the first turn that needs it."""
    seen: Set[Hashable] = set()
    for number, turn in enumerate(turns):
        signal = (f"wait-{name}", number)  # a result of no size, which any worker can fetch
        pending: List[Hashable] = list(turn.chunks)
        while pending:
            key = pending.pop()
            if key in seen or not istask(graph.get(key)):
                continue
            seen.add(key)
            needed = get_dependencies(graph, key)
            pending += needed
            if turn.after and not any(istask(graph.get(each)) for each in needed):
                graph[key], graph[signal] = (_last, signal, graph[key]), (_last, *turn.after, None)


def _last(*values: Any) -> Any:
    return values[-1]
