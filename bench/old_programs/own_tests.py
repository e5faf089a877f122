"""Measures how deep a cure is: the share of an old release's own tests that pass under the runner.

python bench/old_programs/own_tests.py networkx PERIOD_PYTHON
python bench/old_programs/own_tests.py librosa PERIOD_PYTHON --checkout FOLDER

Only tests that pass on PERIOD_PYTHON count. That is Python 3.7 with NumPy 1.18, SciPy 1.4, Numba 0.48 and pytest 5.4.
The Python that runs this script needs today's releases of the same. librosa's release on PyPI has no tests, so they
come from a checkout of its tag 0.7.2. Those that need its separate download of audio files fail on both stacks.
"""

import argparse
import collections
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Dict, List, Optional

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
REQUIREMENTS = {
    ("networkx", "period"): "networkx==2.4 decorator==4.4.1",
    ("networkx", "today"): "networkx==2.4 decorator==5.3.2 setuptools<81",
    ("librosa", "period"): "librosa==0.7.2 resampy==0.2.2 audioread==2.1.8 cffi==1.15.1 decorator==4.4.1 "
    "joblib==0.14.1 pycparser==2.21 scikit-learn==0.22.1 six==1.14.0 soundfile==0.12.1",
    ("librosa", "today"): "librosa==0.7.2 resampy==0.2.2 audioread==3.1.0 cffi==2.1.1 cloudpickle==3.1.3 "
    "decorator==5.3.2 joblib==1.6.0 narwhals==2.31.0 pycparser==3.12 scikit-learn==1.9.1 six==1.17.0 "
    "soundfile==0.14.0 threadpoolctl==3.8.0 typing_extensions==4.16.0 setuptools<81",
}
MOST_CASES = 25  # drawn from each test function: some of librosa's have thousands, which take hours
GOOD = ("passed", "xfailed")  # librosa tests each error that it raises by an expected failure


def outcomes_in(file: Path) -> Dict[str, List[str]]:
    """Return the outcome and the error of each test."""
    return {test: rest for test, *rest in map(json.loads, file.read_text().splitlines())}


def run_tests(release: str, stack: str, python: str, checkout: Optional[Path], folder: Path) -> None:
    """Install the release for one stack, and write the outcomes of its tests."""
    site = folder / stack
    if not site.exists():
        install = [python, "-m", "pip", "install", "--quiet", "--no-deps", "--target", str(site)]
        subprocess.check_call(install + REQUIREMENTS[release, stack].split())
    start = checkout or site
    runner = [sys.executable, "-m", "arrayshim", "run", "--"] if stack == "today" else []
    command = [*runner, python, "-m", "pytest", "tests" if checkout else release, "-p", "own_tests_plugin"]
    command += ["-c", os.devnull, "--rootdir", str(start), "--confcutdir", str(start), "-p", "no:cacheprovider"]
    command += ["-q", "--tb=short", "--disable-warnings", "--continue-on-collection-errors"]
    command += ["--outcomes", str(folder / f"{stack}.jsonl")]
    command += ["--only", str(folder / "chosen.json")] if stack == "today" else ["--cases", str(MOST_CASES)]
    path = os.pathsep.join(map(str, [site, HERE, ROOT]))
    variables = dict(os.environ, PYTHONPATH=path, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", PYTHONHASHSEED="0")
    with open(folder / f"{stack}.log", "w") as log:
        subprocess.call(command, cwd=start, env=variables, stdout=log, stderr=log)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("release", choices=["networkx", "librosa"])
    parser.add_argument("period_python")
    parser.add_argument("--checkout", type=lambda path: Path(path).resolve(), help="librosa's sources at 0.7.2")
    parser.add_argument("--period-only", action="store_true", help="stop after the period's run, which is kept")
    parser.add_argument("--failed", action="store_true", help="run again only those that failed the last time")
    options = parser.parse_args()
    if (options.release == "librosa") != bool(options.checkout):
        parser.error("librosa needs --checkout, and networkx takes none")
    folder = ROOT / ".venvs" / "own-tests" / options.release
    folder.mkdir(parents=True, exist_ok=True)

    if not (folder / "period.jsonl").exists():
        run_tests(options.release, "period", options.period_python, options.checkout, folder)
    period = outcomes_in(folder / "period.jsonl")
    wanted = {test: outcome for test, (outcome, _) in period.items() if outcome in GOOD}
    print(f"{len(wanted)} of {len(period)} tests pass on the period's stack. The logs are in {folder}")
    if options.period_only or not wanted:
        return

    def misses() -> Dict[str, str]:
        today = outcomes_in(folder / "today.jsonl")
        found = {test: today.get(test, ["", "not collected"]) for test in wanted}
        return {test: error or outcome for test, (outcome, error) in found.items() if outcome != wanted[test]}

    (folder / "chosen.json").write_text(json.dumps(list(misses() if options.failed else wanted)))
    if not options.failed:
        (folder / "today.jsonl").write_text("")
    run_tests(options.release, "today", sys.executable, options.checkout, folder)
    missed = misses()
    for error, count in collections.Counter(missed.values()).most_common():
        print(f"{count:6}  {error}")
    passed = len(wanted) - len(missed)
    print(f"{passed} of those {len(wanted)} pass under the runner: {passed / len(wanted):.2%}")


if __name__ == "__main__":
    main()
