"""python -m tests.old_code.survey LIBRARY: prints, for each row of a table, what old code would get for its name."""

import importlib
import json
import os
import sys
import warnings

import numpy  # noqa: F401  # old code gets removed methods only if it imports an array library


def look_up(row):
    owner, _, name = row.name.rpartition(".")
    try:
        if row.is_module:
            importlib.import_module(row.name)
        elif row.is_member:
            module, _, kind = owner.rpartition(".")
            getattr(getattr(importlib.import_module(module), kind), name)
        else:
            getattr(importlib.import_module(owner), name)
    except (AttributeError, ImportError) as error:
        return "there" if "libcu" in str(error) else f"missing: {error}"  # a library such as cuTENSOR is not installed
    return "there"


def main(library):
    warnings.simplefilter("ignore")
    os.environ["NUMPY_EXPERIMENTAL_DTYPE_API"] = "1"  # else umath_tests does not load on 1.25 and 1.26
    rows = importlib.import_module(f"arrayshim._patch.libraries.{library}").LIBRARY.rows()
    if library not in ("python", "torch_scatter"):
        importlib.import_module(library)
    print(json.dumps([look_up(row) for row in rows]))


if __name__ == "__main__":
    main(sys.argv[1])
