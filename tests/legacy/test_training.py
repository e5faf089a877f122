"""Whole programs, each in a process of its own."""

import json
import os
from pathlib import Path

import pytest

from ..children import run
from .conftest import SPACY
from .user_script import PIPES

SCRIPT = Path(__file__).with_name("user_script.py")
KINDS = [kind for kind in PIPES if SPACY > (2, 0) or kind != "simple_cnn"]  # spaCy 2.0 has one text classifier
PIPELINES = [kind + vectors for kind in KINDS for vectors in ("", "+vectors")]


def reports(*arguments, **variables):
    result = run(*arguments, **variables)
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines() if line.startswith("{")]


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_an_unmodified_script_trains_saves_loads_and_predicts_on_the_gpu(with_gpu, pipeline):
    steps = 30 if pipeline.startswith("parser") else 8  # its loss rises at first, on the CPU too
    [report] = reports("-m", "arrayshim", "run", "--gpu", SCRIPT, steps, pipeline)
    assert report["device"] == "gpu" and report["reloads"]
    assert report["losses"][-1] < report["losses"][0]


def test_without_the_patch_it_fails(with_gpu):
    import cupy
    import thinc

    if not hasattr(cupy.cuda.compiler, "compile_with_cache"):
        error = "GPU is not accessible"
    elif SPACY < (2, 2):
        error = "name 'gpu_ops' is not defined"
    elif thinc.__version__ == "7.4.0" and not hasattr(cupy, "scatter_add"):
        error = "module 'cupy' has no attribute 'scatter_add'"
    else:
        pytest.skip("these versions raise no error, and are only wrong")
    result = run(
        "-c", "import spacy; spacy.require_gpu(); from tests.legacy.user_script import main; main(1, 'tagger')"
    )
    assert error in result.stderr


def test_gpu_training_repeats_to_the_bit_whatever_the_order_of_threads(with_gpu):
    arguments = ("-m", "arrayshim", "run", "--gpu", SCRIPT, 2, "ensemble+vectors", "ner")
    seed = int(os.environ.get("SOFTGPU_SEED", 0))
    first, second = (reports(*arguments, SOFTGPU_SEED=str(seed + more)) for more in (1, 2))
    assert len(first) == 2 and first == second


def test_cpu_training_gives_the_same_weights_with_and_without_the_patch():
    arguments = (SCRIPT, 4, *KINDS, "tagger+vectors")
    unpatched = reports(*arguments)
    assert len(unpatched) == len(KINDS) + 1 and unpatched[0]["device"] == "cpu"
    assert reports("-m", "arrayshim", "run", *arguments) == unpatched


def test_gpu_with_no_usable_device_stops_and_says_why():
    result = run("-m", "arrayshim", "run", "--gpu", "-c", "import spacy; print('went on')", CUDA_VISIBLE_DEVICES="")
    assert result.returncode == 1 and result.stdout == ""
    assert "no GPU can be used" in result.stderr
    assert "NoDevice" in result.stderr or "No module named 'cupy'" in result.stderr


def test_what_is_pickled_with_the_patch_works_without_arrayshim(request, tmp_path):
    if SPACY == (2, 0):
        pytest.skip("spaCy 2.0 cannot pickle a pipeline, patched or not")
    flags = ["--gpu"] if "cupy" in request.config.backends else []
    code = """
import pickle, sys
from tests.legacy.user_script import build, train
nlp, optimizer = build("ensemble", vectors=True)
train(nlp, optimizer, 1)
open(sys.argv[1], "wb").write(pickle.dumps((nlp, optimizer)))
"""
    reports("-m", "arrayshim", "run", *flags, "-c", code, tmp_path / "pickle")
    assert b"arrayshim" not in (tmp_path / "pickle").read_bytes().replace(str(SCRIPT.parents[2]).encode(), b"")
    if not flags:  # a GPU needs the patch to run at all
        code = "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb'))[0]('Ada').cats)"
        assert "GOOD" in run("-c", code, tmp_path / "pickle").stdout
