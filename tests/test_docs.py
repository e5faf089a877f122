"""The docs' code and table, and the example."""

import re

import pytest

from arrayshim._patch.catalog import REPAIRS

from . import support_table
from .children import ROOT, output_of, run

EXAMPLE = ROOT / "examples" / "word_embeddings.py"


def test_the_support_table_is_current():
    in_docs = support_table.BETWEEN_MARKS.search(support_table.PAGE.read_text("utf-8")).group()
    assert in_docs == support_table.table(), "run: python -m tests.support_table"


def test_the_readmes_code_prints_what_its_comments_say():
    code = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL).group(1)
    promised = re.findall(r"^print\(.*# (.*?)(?::.*)?$", code, re.MULTILINE)
    assert promised and output_of(code).splitlines() == promised


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_example_reads_text_as_people_save_it(tmp_path, encoding):
    code = (
        f"import runpy, pathlib; print(ascii(runpy.run_path({str(EXAMPLE)!r})['read_text'](pathlib.Path('text'))[0]))"
    )
    (tmp_path / "text").write_bytes("Caf\xe9 au lait,\r\ncaf\xe9 noir".encode(encoding))
    assert output_of(code, path=[tmp_path]) == ascii(["caf\xe9", "au", "lait", "noir"])


@pytest.mark.parametrize("name, way_out", [("empty", "at least 3"), ("missing", "path of a text file")])
def test_the_example_refuses_what_it_cannot_learn_from(tmp_path, name, way_out):
    (tmp_path / "empty").touch()
    result = run(EXAMPLE, tmp_path / name)
    assert result.returncode == 2 and way_out in result.stderr


def test_every_repair_is_described():
    described = re.findall(r"^\| `([\w.-]+)` \|", (ROOT / "docs" / "legacy-thinc.md").read_text("utf-8"), re.MULTILINE)
    assert described == [repair.name for repair in REPAIRS]
