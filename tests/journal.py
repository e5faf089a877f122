"""A pytest plugin that writes each test's outcome at once, so that `dev.py gpu` can count a run that is cut off."""

import json


def pytest_addoption(parser):
    parser.addoption("--journal", metavar="FILE", help="append a line of JSON as each test begins and ends")


def pytest_configure(config):
    if config.getoption("journal"):
        config.pluginmanager.register(Journal(config.getoption("journal")))


class Journal:
    def __init__(self, path):
        self.path, self.backends, self.failed = path, {}, set()

    def write(self, **entry):
        with open(self.path, "a") as file:
            file.write(json.dumps(entry) + "\n")

    def note(self, test, outcome, error=""):
        self.write(test=test, backend=self.backends.get(test), outcome=outcome, error=error)

    def pytest_collection_finish(self, session):
        self.backends = {item.nodeid: dict(item.user_properties).get("backend") for item in session.items}
        self.write(collected=len(session.items))

    def pytest_runtest_logstart(self, nodeid):
        self.note(nodeid, "running")

    def pytest_runtest_logreport(self, report):
        """A test has up to three reports: of its set-up, its call and its teardown. The first failure stands."""
        if report.nodeid not in self.failed and (report.when == "call" or not report.passed):
            self.note(report.nodeid, report.outcome, report.longreprtext[-2000:] if report.failed else "")
        if report.failed:
            self.failed.add(report.nodeid)
