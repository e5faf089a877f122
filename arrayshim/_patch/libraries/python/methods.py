"""Methods that Python's classes have lost."""

from typing import Any, List


def fromstring(self: Any, buffer: Any) -> None:
    """Append the items that these bytes hold."""
    self.frombytes(buffer.encode() if isinstance(buffer, str) else buffer)


def unescape(self: Any, s: str) -> str:
    """Replace HTML's character references."""
    import html

    return html.unescape(s)


def getchildren(self: Any) -> List[Any]:
    """Return the element's children."""
    return list(self)


def getiterator(self: Any, tag: Any = None) -> List[Any]:
    """Return the elements with this tag, at any depth."""
    return list(self.iter(tag))


def readfp(self: Any, fp: Any, filename: Any = None) -> None:
    """Read settings from an open file."""
    self.read_file(fp, filename)


def assertDictContainsSubset(self: Any, subset: Any, dictionary: Any, msg: Any = None) -> None:
    """Fail unless the dictionary has every item of the subset."""
    self.assertEqual(dict(subset), {key: dictionary[key] for key in subset if key in dictionary}, msg)
