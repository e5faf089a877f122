"""Runs an unmodified command with the patch on, in it and in all its Python children.

The command gets ``startup`` on its ``PYTHONPATH``. That folder holds only a ``sitecustomize``, which calls ``child``.
"""

GPU_VARIABLE = "_ARRAYSHIM_RUN_GPU"
ANNOUNCED_VARIABLE = "_ARRAYSHIM_RUN_ANNOUNCED"
REPORT_VARIABLE = "_ARRAYSHIM_RUN_REPORT"
SKIP_VARIABLE = "_ARRAYSHIM_RUN_SKIP"
OLD_VARIABLE = "_ARRAYSHIM_RUN_OLD"
NEW_VARIABLE = "_ARRAYSHIM_RUN_NEW"
SCRIPT_VARIABLE = "_ARRAYSHIM_RUN_SCRIPT"  # the period of a parent's old script, then its file if it has one
ALIASES_VARIABLE = "_ARRAYSHIM_RUN_ALIASES"  # Python's removed names, each as "name:last version"
