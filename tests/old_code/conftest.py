import textwrap

import pytest


@pytest.fixture
def write(tmp_path):
    """Writes modules, and metadata, into a folder for the path. Returns that folder."""

    def write_files(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(textwrap.dedent(text))
        return tmp_path

    return write_files
