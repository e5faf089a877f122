"""Old code gets the Python of its time. Each value in the table came from Python 3.6."""

import sys

import pytest

from ..children import under_runner
from .meanings import about, as_old_code

SETUP = """
import array, base64, collections, configparser, fractions, html.parser, imp, inspect, io, json, locale, os, pickle
import random, threading, time, unittest
from xml.etree import ElementTree

tree = ElementTree.fromstring("<a><b><c/></b><c/></a>")
case = unittest.TestCase()


def plain(a, b=2, *rest, **more): ...


def noted(a: int, *, b: str = "x", c) -> list: ...


def read(text):
    parser = configparser.SafeConfigParser()
    parser.readfp(io.StringIO(text))
    return parser


def shuffled(items, source):
    random.shuffle(items, source)
    return items


class Key:
    def __hash__(self):
        return -5


class Tests(unittest.TestCase):
    def test_one(self): ...
"""
MEANINGS = {
    "isinstance([], collections.Iterable), isinstance({}, collections.Mapping), isinstance(1, collections.Callable)": [
        True,
        True,
        False,
    ],
    "fractions.gcd(12, -18), fractions.gcd(-12, 18), fractions.gcd(-4, 0), fractions.gcd(1.5, 2.5)": [-6, 6, -4, 0.5],
    "str(inspect.getargspec(plain))": "ArgSpec(args=['a', 'b'], varargs='rest', keywords='more', defaults=(2,))",
    "inspect.getargspec(noted)": "raises ValueError",
    "pickle.loads(pickle.dumps(inspect.getargspec(plain))).keywords, inspect.ArgSpec.__module__": ["more", "inspect"],
    "inspect.formatargspec(*inspect.getargspec(plain)), inspect.formatargspec(*inspect.getfullargspec(noted))": [
        "(a, b=2, *rest, **more)",
        "(a: int, *, b: str='x', c) -> list",
    ],
    'inspect.formatargspec(*inspect.getargspec(plain), formatvalue=lambda value: "")': "(a, b, *rest, **more)",
    'os.name == "nt" or abs(time.clock() - time.process_time()) < 0.5': True,
    'base64.decodestring(base64.encodestring(b"ab")).decode(), array.array("b", [65]).tostring().decode()': ["ab", "A"],
    '[(each.fromstring("AB"), list(each)) for each in [array.array("b")]]': [[None, [65, 66]]],
    "threading.Thread().isAlive(), threading.current_thread().isAlive()": [False, True],
    '[each.tag for each in tree.getchildren()], next(tree.getiterator("c")).tag': [["b", "c"], "c"],
    'len(ElementTree.ElementTree(tree).getiterator()), html.parser.HTMLParser().unescape("&lt;")': [4, "<"],
    'read("[a]\\nb = 1").getint("a", "b"), locale.format("%.1f", 2.25)': [1, "2.2"],
    "case.assertEquals(1, 1), case.failIf(0), case.assertDictContainsSubset({1: 2}, {1: 2, 3: 4})": [None, None, None],
    "case.assertEquals(1, 2)": "raises AssertionError",
    "case.assertDictContainsSubset({1: 2}, {3: 4})": "raises AssertionError",
    "unittest.makeSuite(Tests).countTestCases()": 1,
    'imp.find_module("json")[2], imp.find_module("this")[2], imp.find_module("sys")[2], imp.new_module("a").__name__': [
        ["", "", 5],
        [".py", "r", 1],
        ["", "", 6],
        "a",
    ],
    'imp.find_module("json", [])': "raises ImportError",
    'imp.load_source("other", base64.__file__).b64encode.__module__': "other",
    'imp.load_module("another", *imp.find_module("json")).decoder.__name__': "another.decoder",
    'json.loads("[1]", encoding="utf-8"), json.load(io.StringIO("2"), encoding=None)': [[1], 2],
    "random.seed(1), random.sample({1, 2, 3, 4}, 2), random.Random(1).sample({5: 0, 6: 0, 7: 0}.keys(), 2)": [
        None,
        [2, 3],
        [5, 7],
    ],
    "random.seed(1), random.randint(0, 1e3), random.randrange(1e3), random.Random(2).randrange(0.0, 90, step=3.0)": [
        None,
        137,
        582,
        81,
    ],
    "random.seed(Key()), random.random(), random.Random(0).seed(Key())": [None, 0.02309888, None],
    "shuffled([1, 2, 3, 4], random.Random(1).random)": [4, 2, 3, 1],
}


@pytest.fixture(scope="module")
def values():
    return as_old_code(SETUP, list(MEANINGS))


@pytest.mark.parametrize("expression", MEANINGS)
def test_old_code_gets_the_old_meaning(values, expression):
    assert values[expression] == about(MEANINGS[expression])


@pytest.mark.skipif(sys.version_info < (3, 10), reason="Python still has the name")
def test_a_probe_sees_todays_python_and_a_use_gets_the_name():
    probe = under_runner("-c", "import collections; print(hasattr(collections, 'Mapping'))")
    assert (probe.stdout, probe.stderr) == ("False\n", "")
    use = under_runner("-c", "from collections import Mapping; print(isinstance({}, Mapping))")
    assert use.stdout == "True\n", use.stderr
