"""spaCy 2.2 trains on CuPy 8 and later, with ``ops.scatter_add`` in the place of the function that CuPy removed."""

import pytest

from .children import output_of, run

TRAIN = """
import random, sys
import cupy, spacy
from arrayshim import ops

if sys.argv[2] == "patched":
    cupy.scatter_add = ops.scatter_add
spacy.require_gpu()
spacy.util.fix_random_seed(0)

examples = []
for name in ["Ada", "Omar", "Mei"]:
    for city in ["Lima", "Oslo"]:
        text = f"{name} visited {city}"
        entities = [(0, len(name), "PERSON"), (len(text) - len(city), len(text), "GPE")]
        examples.append((text, {"entities": entities, "tags": ["NNP", "VBD", "NNP"]}))

nlp = spacy.blank("en")
pipe = nlp.create_pipe(sys.argv[1])
for label in ["PERSON", "GPE"] if sys.argv[1] == "ner" else ["NNP", "VBD"]:
    pipe.add_label(label)
nlp.add_pipe(pipe)
optimizer = nlp.begin_training()
assert pipe.model.ops.xp is cupy
for _ in range(12):
    losses = {}
    nlp.update(*zip(*examples), sgd=optimizer, losses=losses)
    print(float(losses[sys.argv[1]]))
"""


@pytest.fixture(scope="module")
def affected(request):
    look = """
        import importlib.util, cupy
        if importlib.util.find_spec("spacy") and not hasattr(cupy, "scatter_add"):
            import spacy
            print(spacy.__version__)
    """
    if "cupy" not in request.config.backends or not output_of(look).startswith("2.2."):
        pytest.skip("needs spaCy 2.2 beside CuPy 8 or later")


@pytest.mark.parametrize("pipe", ["ner", "tagger"])
def test_the_loss_falls(affected, pipe):
    assert "no attribute 'scatter_add'" in run("-c", TRAIN, pipe, "unpatched").stderr
    result = run("-c", TRAIN, pipe, "patched")
    assert result.returncode == 0, result.stderr
    losses = list(map(float, result.stdout.split()))
    print(pipe, losses)
    assert len(losses) == 12 and losses[-1] < losses[0] / 2
