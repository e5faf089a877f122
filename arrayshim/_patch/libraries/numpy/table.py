"""What NumPy has removed or changed."""

from . import table_changes, table_modules, table_names

ROWS = table_names.ROWS + table_modules.ROWS + table_changes.ROWS
