"""The one object that says how much scratch memory a job may take. No result depends on it."""


class Budget:
    """The bound on scratch memory is twice the inputs and the result, plus 16 MB. Read these anew in each call."""

    # The pieces of a job get half of the bound's first part, and this much of the second. The rest is for a copy of
    # each input, and for the backends' buffers.
    spare_bytes = 10 << 20
    block_bytes = 4 << 20  # of an array that is copied a block at a time
    few_cells = 1 << 12  # which NumPy's own indexing is done with before a job would have been cut up
    # These keep the ``numpy`` backend's working set in the cache.
    tile_bytes = 1 << 20
    tile_elements = 1 << 16  # which are widened or passed over several times
    batch_items = 1 << 16  # segments or runs, each of which takes some ten numbers to plan


BUDGET = Budget()
