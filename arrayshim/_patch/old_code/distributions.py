"""Tells a file's age from the metadata of the distribution that installed it."""

import functools
import os
import re
import sys
from typing import List, Optional, Set, Tuple

OLD, NEW, UNDATED = "old", "new", "undated"

LIBRARIES: Set[str] = set()  # that have repairs. Whatever its age, each knows its own names

Version = Tuple[int, int]

_STANDARD_LIBRARY = os.path.dirname(os.__file__)
# A distribution that needs these, or later ones, was released after the removals that break most code.
_RECENT_FLOORS = {"numpy": (1, 22), "scipy": (1, 10), "numba": (0, 57), "torch": (2, 0)}
_FIELDS = ("Metadata-Version:", "Requires-", "Classifier: Programming", "License-Expression:")
_NUMBER = r"(\d+)(?:\.(\d+))?"


def locate(file: str) -> Tuple[str, str]:
    """Return the folder that a file is imported from, and the name of its top package or module."""
    folder, _, name = file.rpartition(os.sep)
    root, package = _root_of(folder)
    return root, package or name.partition(".")[0]


@functools.lru_cache(maxsize=None)
def age_of(root: str, package: str) -> str:
    if root == _STANDARD_LIBRARY or package in LIBRARIES:
        return NEW
    info = _distribution_of(root, package)
    return UNDATED if info is None else _judge(info)


@functools.lru_cache(maxsize=None)
def _root_of(folder: str) -> Tuple[str, str]:
    parts = os.path.abspath(folder).split(os.sep)
    splits = [(os.sep.join(parts[:end]), "".join(parts[end : end + 1])) for end in range(len(parts), 0, -1)]
    for split in splits:
        if split[0].endswith(("site-packages", "dist-packages")) or split[0] == _STANDARD_LIBRARY:
            return split
    importable = {os.path.abspath(each) for each in sys.path if isinstance(each, str)}
    outside = [split for split in splits if not os.path.exists(os.path.join(split[0], "__init__.py"))]
    return ([split for split in outside if split[0] in importable] or outside or splits)[0]


def _distribution_of(root: str, package: str) -> Optional[str]:
    try:
        infos = [name for name in os.listdir(root) if name.endswith((".dist-info", ".egg-info", "EGG-INFO"))]
    except OSError:
        return None
    key = package.lower().lstrip("_")
    for name in infos:
        if name.lower().partition("-")[0] in (key, f"{key}.egg"):
            return os.path.join(root, name)
    likeliest_first = sorted(infos, key=lambda name: key[-4:] not in name.lower())
    return next((os.path.join(root, name) for name in likeliest_first if package in _packages_of(root, name)), None)


@functools.lru_cache(maxsize=None)
def _packages_of(root: str, info: str) -> Set[str]:
    files = _read(root, info, "top_level.txt") or _read(root, info, "RECORD")
    return {file.partition("/")[0].partition(".")[0] for file in files.splitlines()}


def _judge(info: str) -> str:
    """Metadata says what a release needs, and so only what it came after. The latest such sign counts."""
    header = (_read(info, "METADATA") or _read(info, "PKG-INFO") or _read(info)).partition("\n\n")[0]
    fields = "\n".join(line for line in header.splitlines() if line.startswith(_FIELDS))  # a licence may fill it
    wheel = _read(info, "WHEEL")
    required = re.findall(r"^Requires-Dist: *(.*)", fields, re.MULTILINE)
    required += _read(info, "requires.txt").partition("[")[0].splitlines()
    needs = "\n".join(each.lower() for each in required if "extra" not in each.partition(";")[2])
    python = _versions(r"^Requires-Python:.*?(?:>=?|~=) *", fields)
    tested = _versions(r"^Classifier: Programming Language :: Python :: (?=\d\.)", fields)
    tested += [(3, int(minor)) for minor in re.findall(r"^Tag: cp3(\d+)-.*(?:manylinux|win)", wheel, re.MULTILINE)]

    if any(cap <= (2, 0) for cap in _versions(r"^numpy(?![\w-])(?!.*;).*?<=? *", needs)):
        return OLD
    if max(python, default=(0, 0)) >= (3, 10) or max(tested, default=(0, 0)) >= (3, 13):
        return NEW
    floors = {name: _versions(rf"^{name}(?![\w-])[^;\n]*?[>~=]= *", needs) for name in _RECENT_FLOORS}
    # An old release that is built from source has today's metadata too, so then only a very old Python counts.
    is_newly_built = any(each >= (2, 2) for each in _versions(r"^Metadata-Version: *", fields))
    is_recent = (
        any(floor >= _RECENT_FLOORS[name] for name in floors for floor in floors[name])
        or max(python, default=(0, 0)) >= ((3, 9) if tested else (3, 8))
        or max(tested, default=(0, 0)) >= (3, 12)
        or (is_newly_built and max(tested or python, default=(0, 0)) >= ((3, 10) if tested else (3, 6)))
        or "License-Expression:" in fields  # that field came in 2024
    )
    has_old_tools = any(each < (0, 38) for each in _versions(r"^Generator: bdist_wheel \(", wheel))
    return OLD if not is_recent and (python or tested or floors["numpy"] or has_old_tools) else UNDATED


def _versions(after: str, text: str) -> List[Version]:
    return [(int(major), int(minor or 0)) for major, minor in re.findall(after + _NUMBER, text, re.MULTILINE)]


def _read(*path: str) -> str:
    try:
        with open(os.path.join(*path), encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError:
        return ""
