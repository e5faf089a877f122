"""Tests of the patch on real spaCy 2 and thinc. They run on the GPU too if the cupy backend is in the run."""

import warnings

import pytest

import arrayshim

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    import spacy
    import spacy.language
    import thinc.extra.load_nlp
    from thinc.neural import Model

SPACY = tuple(map(int, spacy.__version__.split(".")[:2]))


def pytest_collection_modifyitems(items):
    for item in items:  # these libraries warn of many things; arrayshim's own warnings stay errors
        item.add_marker(pytest.mark.filterwarnings("ignore", "error:.*(arrayshim|require_gpu)"))


@pytest.fixture
def report():
    """The patch, undone afterwards along with any switch to the GPU."""
    before = Model.Ops, Model.ops
    yield arrayshim.patch_thinc(quiet=True)
    arrayshim.unpatch_thinc()
    Model.Ops, Model.ops = before
    thinc.extra.load_nlp.VECTORS.clear()


@pytest.fixture
def with_gpu(needs):
    needs("cupy")


@pytest.fixture(params=["cpu", "gpu"])
def ops(request, needs, report):
    """thinc's patched ops on each device, which is also the one that new models get."""
    if request.param == "gpu":
        needs("cupy")
        spacy.require_gpu()
    return Model.ops
