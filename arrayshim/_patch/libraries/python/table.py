"""What Python has removed or changed."""

from ...old_code.rows import Name, aliases, changed, defined, lost, members, module, moved

_CONTAINERS = """
AsyncGenerator AsyncIterable AsyncIterator Awaitable ByteString Callable Collection Container Coroutine Generator
Hashable ItemsView Iterable Iterator KeysView Mapping MappingView MutableMapping MutableSequence MutableSet Reversible
Sequence Set Sized ValuesView
"""
_ASSERTIONS = {
    "assertAlmostEqual": "assertAlmostEquals failUnlessAlmostEqual",
    "assertEqual": "assertEquals failUnlessEqual",
    "assertFalse": "failIf",
    "assertNotAlmostEqual": "assertNotAlmostEquals failIfAlmostEqual",
    "assertNotEqual": "assertNotEquals failIfEqual",
    "assertNotRegex": "assertNotRegexpMatches",
    "assertRaises": "failUnlessRaises",
    "assertRaisesRegex": "assertRaisesRegexp",
    "assertRegex": "assertRegexpMatches",
    "assertTrue": "assert_ failUnless",
}
_TREE = "xml.etree.ElementTree"
_CHANCE = {"randint": "3.11", "randrange": "3.11", "sample": "3.10", "seed": "3.10", "shuffle": "3.10"}

ROWS = [
    *defined("3.7", "time", "functions", clock="time.perf_counter"),
    *lost(
        "3.7",
        "platform.dist platform.linux_distribution",
        "distro.linux_distribution",
        "Install the package distro, and call distro.linux_distribution.",
    ),
    *aliases("3.8", "base64", decodestring="base64.decodebytes", encodestring="base64.encodebytes"),
    *defined("3.8", "fractions", "functions", gcd="math.gcd"),
    *members(aliases("3.8", "array.array", tostring="array.array.tobytes")),
    *members(defined("3.8", "array.array", "methods", fromstring="array.array.frombytes")),
    *members(defined("3.8", "html.parser.HTMLParser", "methods", unescape="html.unescape")),
    *members(aliases("3.8", "threading.Thread", isAlive="threading.Thread.is_alive")),
    *members(defined("3.8", f"{_TREE}.Element", "methods", getchildren="list(element)")),
    *members(aliases("3.8", f"{_TREE}.Element", getiterator=f"{_TREE}.Element.iter")),
    *members(defined("3.8", f"{_TREE}.ElementTree", "methods", getiterator="iter")),
    *moved("3.9", "collections", "collections.abc", _CONTAINERS),
    *defined(
        "3.10",
        "inspect",
        "signatures",
        ArgSpec="inspect.FullArgSpec",
        formatargspec="inspect.signature",
        getargspec="inspect.getfullargspec",
    ),
    *aliases("3.11", "configparser", SafeConfigParser="configparser.ConfigParser"),
    *members(defined("3.11", "configparser.RawConfigParser", "methods", readfp="read_file")),
    module("3.11", "imp", "importlib", ".imp"),
    *aliases("3.11", "locale", format="locale.format_string"),
    *members(
        [
            Name(f"unittest.TestCase.{old}", "3.11", new, f"unittest.TestCase.{new}")
            for new, names in _ASSERTIONS.items()
            for old in names.split()
        ]
    ),
    *members(defined("3.11", "unittest.TestCase", "methods", assertDictContainsSubset="assertEqual")),
    *defined("3.12", "unittest", "functions", makeSuite="unittest.TestLoader.loadTestsFromTestCase"),
    *changed(
        defined("3.8", "json", "json_calls", loads="json.loads", load="json.load"), "python-arguments", "encoding"
    ),
    *changed(
        [
            row
            for name, last in _CHANCE.items()
            for row in (
                Name(f"random.{name}", last, f"random.{name}", f".random_calls.shared.{name}"),
                Name(f"random.Random.{name}", last, f"random.Random.{name}", f".random_calls.{name}", is_member=True),
            )
        ],
        "python-arguments",
    ),
]
