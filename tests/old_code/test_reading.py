"""Uses and probes are told apart in this Python's bytecode, while it runs and before."""

import sys
import textwrap

import pytest

from arrayshim._patch.old_code import callers, periods
from arrayshim._patch.old_code.callers import HIDDEN, LISTING, LOOK_UP, PROBE, USE
from arrayshim._patch.old_code.mentions import has_tests_of_age, mentions_in, stars_in, unbound_names, words_in

PADDING = "".join(f"name{i} = {i}.5\n" for i in range(300))  # so that arguments need a second byte


def guarded(statement, clause):
    return f"try:\n    {statement}\n{clause}:\n    pass"


REQUESTS = {
    "lib.gone": USE,
    "lib.gone()": USE,
    "hasattr(lib.gone, 'x')": USE,
    "print(end='', sep=lib.gone and '')": USE,
    "hasattr(lib, 'gone')": PROBE,
    "str(hasattr(lib if lib else None, 'go' + str('ne')))": PROBE,
    "builtins.hasattr(lib or lib, 'gone')": PROBE,
    "[hasattr(lib, name) for name in ['gone']]": PROBE,
    "getattr(lib, 'gone', None)": PROBE,
    "getattr(lib, [x for x in ['gone']][0], dict(a=1))": PROBE,
    "getattr(lib, 'gone')": LOOK_UP,
    "getattr(getattr(lib, '__self__', lib), 'gone')": LOOK_UP,
    "operator.attrgetter('gone')(lib)": HIDDEN,
    "(lambda name: getattr(lib, name))('gone')": LISTING,
    "(lambda: lib.gone)()": USE,
    guarded("(lambda: lib.gone)()", "except Exception"): PROBE,
    guarded("(lambda name: getattr(lib, name))('gone')", "except AttributeError"): PROBE,
    "ERRORS = AttributeError\n" + guarded("lib.gone", "except ERRORS"): PROBE,
    guarded("lib.gone", "except (builtins.KeyError, io.UnsupportedOperation)"): USE,
    "with contextlib.suppress(\n    AttributeError\n):\n    lib.gone": PROBE,
    guarded("lib.gone", "except AttributeError"): PROBE,
    guarded("lib.gone", "except (KeyError, builtins.AttributeError) as error"): PROBE,
    guarded("lib.gone", "except KeyError:\n    pass\nexcept AttributeError"): PROBE,
    guarded("lib.gone", "except KeyError:\n    pass\nexcept"): PROBE,
    guarded("lib.gone", "except Exception"): PROBE,
    guarded("lib.gone", "except"): PROBE,
    guarded("getattr(lib, 'gone')", "except AttributeError"): PROBE,
    guarded("try: lib.gone\n    finally: pass", "except AttributeError"): PROBE,
    guarded("with io.StringIO(): lib.gone", "except AttributeError"): PROBE,
    guarded("lib.gone", "except KeyboardInterrupt"): USE,
    guarded("lib.gone", "except ImportError"): USE,
    guarded("lib.gone", "finally"): USE,
    guarded("operator.attrgetter('gone')(lib)", "except Exception"): HIDDEN,
    "try:\n    lib.absent\nexcept AttributeError:\n    lib.gone": USE,
    "try:\n    len('')\nexcept AttributeError:\n    pass\nelse:\n    lib.gone": USE,
    guarded("len('')", "except AttributeError") + "\nlib.gone": USE,
    "with contextlib.suppress(AttributeError):\n    lib.gone": PROBE,
    "with pytest.raises(AttributeError):\n    lib.gone\n    lib.absent": PROBE,
    "with contextlib.suppress(KeyError):\n    lib.gone": USE,
    "with io.StringIO():\n    lib.gone": USE,
    "from lib import gone": USE,
    guarded("from lib import gone", "except ImportError"): PROBE,
    guarded("from lib import gone", "except AttributeError"): USE,
}

IS_PLAIN = {
    "np.gone": True,
    "import numpy; numpy.gone.attribute": True,
    "from numpy import gone as other": True,
    "import numpy.gone": True,
    "def f(x):\n    assert x\n    for i in x:\n        np.gone(i)": True,
    "def f(x):\n    if x:\n        raise ValueError\n    return np.gone": True,
    "if len(''):\n    x = 1\nnp.gone": True,
    "class A:\n    def f(self):\n        import numpy as xp\n        return [xp.gone for _ in self]": True,
    "if __name__ == '__main__':\n    np.gone": True,
    "def f(x):\n    if x:\n        return 1\n    return np.gone": True,
    "print(np.__version__)\nfor i in range(2):\n    np.gone": True,
    "print(np.__version__)\nif __name__ == '__main__':\n    np.gone": True,
    "if np.__version__ < '2':\n    np.gone": False,
    "if np.__version__ > '2':\n    raise SystemExit\nnp.gone": False,
    "def old(): np.gone\nf = old if hasattr(np, 'x') else None": False,
    "if IS_NUMPY_2:\n    pass\nelse:\n    def f(): np.gone": False,
    "if old_numpy:\n    np.gone": False,
    "x = np.new if NP2 else np.gone": False,
    "check(lambda: np.gone)": False,
    "np = Other()\nnp.gone": False,
    "x = getattr(np, 'new', None) or np.gone": False,
    "def f():\n    if sys.version_info:\n        return 1\n    return np.gone": False,
    "try:\n    np.new\nexcept AttributeError:\n    np.gone": False,
    guarded("np.gone", "except AttributeError"): False,
    guarded("from numpy import gone", "except ImportError"): False,
    "if not hasattr(np, 'gone'):\n    np.gone = 1\nnp.gone": False,
    "def f(np):\n    return np.gone": False,
    "from .numpy import gone": False,
}


@pytest.mark.parametrize("form", ["module", "function", "long module", "loop"])
@pytest.mark.parametrize("source", REQUESTS)
def test_how_running_code_asks(source, form, monkeypatch):
    seen = []

    class Library:
        def __getattr__(self, name):
            if name != "gone":
                raise AttributeError(name)
            seen.append(callers.request_of(sys._getframe(1), name, periods.OLD)[1])
            return str

    monkeypatch.setitem(sys.modules, "lib", Library())
    inside = textwrap.indent(source, "    ")
    forms = {
        "module": source,
        "function": f"def f():\n{inside}\nf()",
        "long module": PADDING + source,
        "loop": f"def f():\n{inside}\nfor _ in range(100): f()",  # Python specialises what runs often
    }
    exec(f"import builtins, contextlib, io, operator, pytest, lib\n{forms[form]}", {})
    assert set(seen) == {REQUESTS[source]}


@pytest.mark.parametrize("source", IS_PLAIN)
def test_what_is_a_plain_use_before_it_runs(source):
    code = compile(f"import numpy as np\n{source}", "", "exec")
    mentions = mentions_in(code, {})
    plain = [each.name for each in mentions if each.is_plain(has_tests_of_age("numpy", mentions, words_in(code)))]
    assert any(name.startswith("numpy.gone") for name in plain) == IS_PLAIN[source]


def test_a_mention_has_its_full_name_and_its_own_keywords():
    source = "import a.b as c\nfrom d import jit\n@jit(target=c.e(x=1) if c else 0)\ndef f():\n    known.g.h(1, y=2)"
    found = {each.name: each.keywords for each in mentions_in(compile(source, "", "exec"), {"known": "k"})}
    assert (found["a.b.e"], found["d.jit"], found["k.g.h"]) == (("x",), ("target",), ("y",))


def test_the_names_that_a_star_must_give():
    source = "from a.b import *\nfrom . import *\nown = mat\ndef f():\n    return NaN, own, len\n"
    code = compile(source + guarded("probed", "except NameError"), "", "exec")
    assert stars_in(code) == ["a.b", "."] and unbound_names(code) == {"mat": 3, "NaN": 5}
