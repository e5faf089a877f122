"""Runs the tests that another package ships, and reads their results."""

from xml.etree import ElementTree

from .children import run

RUNNER = ("-m", "arrayshim", "run")


def outcomes(folder, *arguments, patched, path=(), is_silent=False, **variables):
    """From each test's id to "passed", "failure", "error" or "skipped". pytest runs in ``folder``, and writes there."""
    results = folder / f"results-{patched}.xml"
    (folder / "pytest.ini").write_text("[pytest]\n")
    options = ["-q", "--tb=no", "-c", "pytest.ini", "-p", "no:cacheprovider", "--continue-on-collection-errors"]
    options += ["--capture=no"] * is_silent  # or pytest would swallow the runner's line
    command = [*RUNNER * patched, "-m", "pytest", *options, f"--junitxml={results}", *arguments]
    result = run(*command, path=[folder, *path], **variables)
    assert not is_silent or "arrayshim: " not in result.stdout + result.stderr
    assert results.exists(), result.stdout + result.stderr
    found = {}
    for case in ElementTree.parse(str(results)).iter("testcase"):
        kinds = [child.tag for child in case if child.tag in ("failure", "error", "skipped")]
        found[f"{case.get('classname')}::{case.get('name')}"] = kinds[0] if kinds else "passed"
    return found


def count(found, outcome):
    return list(found.values()).count(outcome)
