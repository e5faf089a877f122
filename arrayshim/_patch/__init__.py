"""Repairs other packages in this process: an engine, and a folder of repairs for each library.

Nothing third-party is imported until the program imports it.
"""

from .public import patch, patch_thinc, unpatch, unpatch_thinc

__all__ = ["patch", "patch_thinc", "unpatch", "unpatch_thinc"]
