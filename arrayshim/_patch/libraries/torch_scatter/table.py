"""The modules of ``torch_scatter``, which ``plain`` stands in for."""

from ...old_code.rows import module

_SOURCES = {
    "scatter add sub mul div mean min max": ".plain.by_index",  # 1.x had a module for each function
    "segment_coo": ".plain.by_sorted_index",
    "segment_csr": ".plain.by_pointers",
    "composite composite.softmax composite.std composite.logsumexp std logsumexp": ".plain.composite",
    "utils utils.gen": ".plain.utils",
    "testing": ".plain.testing",
}

ROWS = [
    module("", "torch_scatter", "", ".plain"),
    *(module("", f"torch_scatter.{name}", "", source) for names, source in _SOURCES.items() for name in names.split()),
]
