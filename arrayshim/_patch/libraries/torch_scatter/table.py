"""The modules of ``torch_scatter``."""

from typing import List

from ...old_code.rows import Name

ROWS: List[Name] = []
