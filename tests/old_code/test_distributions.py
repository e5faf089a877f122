"""A package's age, from its metadata."""

import pytest

from arrayshim._patch.old_code import distributions
from arrayshim._patch.old_code.distributions import NEW, OLD, UNDATED

TESTED = "Classifier: Programming Language :: Python :: "

AGES = {
    "": UNDATED,
    f"{TESTED}3": UNDATED,
    "Requires-Python: >=2.7, !=3.0.*": OLD,
    "Requires-Python: !=3.0.*,>=3.5": OLD,
    "Requires-Python: ~=3.7": OLD,
    "Requires-Python: >=3.8": UNDATED,
    "Metadata-Version: 2.4\nRequires-Python: >=3.7": UNDATED,
    f"Metadata-Version: 2.4\nRequires-Python: >=3.6\n{TESTED}3.8": OLD,
    f"Requires-Python: >=3.8\n{TESTED}3.10": OLD,
    f"{TESTED}3.6\n{TESTED}3.7": OLD,
    f"Requires-Python: >=3.6\n{TESTED}3.12": UNDATED,
    f"Requires-Python: >=2.7\n{TESTED}3.13": NEW,
    "Requires-Python: >=3.10": NEW,
    "Requires-Python: >=3.6\nLicense-Expression: MIT": UNDATED,
    "Requires-Dist: numpy (>=1.13.3)": OLD,
    "Requires-Dist: numpy": UNDATED,
    "Requires-Dist: numpydoc>=0.8": UNDATED,
    "Requires-Python: >=3.7\nRequires-Dist: numpy>=1.24": UNDATED,
    "Requires-Python: >=3.7\nRequires-Dist: torch>=2.1": UNDATED,
    "Requires-Python: >=3.9\nRequires-Dist: numpy<2,>=1.22": OLD,
    "Requires-Python: >=3.10\nRequires-Dist: numpy<3": NEW,
    "Requires-Python: >=3.10\nRequires-Dist: numpy<2; extra == 'legacy'": NEW,
    "Requires-Python: >=3.10\nRequires-Dist: numpy<2; sys_platform == 'darwin'": NEW,
    "Requires-Python: >=3.10\n\nIts description.\nRequires-Dist: numpy<2": NEW,
}


def age_in(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return distributions.age_of(*distributions.locate(str(folder / "pack" / "inner" / "module.py")))


@pytest.fixture
def site(tmp_path):
    return tmp_path / "site-packages"


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("fields", AGES)
def test_the_latest_sign_counts(site, fields, ending):
    assert (
        age_in(site, {"Pack-1.0.dist-info/METADATA": f"Name: Pack\n{fields}\n".replace("\n", ending)}) == AGES[fields]
    )


@pytest.mark.parametrize(
    "files, age",
    [
        ({"other-1.dist-info/METADATA": "Requires-Python: >=3.5"}, UNDATED),
        ({"other-1.dist-info/METADATA": "Requires-Python: >=3.5", "other-1.dist-info/RECORD": "pack/a.py,,"}, OLD),
        ({"other-1.dist-info/METADATA": "Requires-Python: >=3.5", "other-1.dist-info/RECORD": "packs/a.py,,"}, UNDATED),
        ({"other.egg-info/requires.txt": "numpy>=1.9\n", "other.egg-info/top_level.txt": "pack\n"}, OLD),
        ({"pack-1-py3.6.egg-info": f"{TESTED}2.7"}, OLD),
        ({"pack-1.dist-info/WHEEL": "Generator: bdist_wheel (0.33.6)"}, OLD),
        ({"pack-1.dist-info/WHEEL": "Tag: cp313-cp313-manylinux_2_28_x86_64"}, NEW),
    ],
)
def test_each_way_to_install(site, files, age):
    assert age_in(site, files) == age


def test_a_folder_on_the_path_is_a_root_and_python_itself_is_new(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(str(tmp_path))
    assert age_in(tmp_path, {"pack-1.dist-info/METADATA": "Requires-Python: >=3.5"}) == OLD
    assert distributions.age_of(*distributions.locate(__import__("json").decoder.__file__)) == NEW
