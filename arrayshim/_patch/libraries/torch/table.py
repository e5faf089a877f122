"""What PyTorch has removed or changed."""

from typing import List

from ...old_code.rows import Name

ROWS: List[Name] = []
