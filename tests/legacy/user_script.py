"""A spaCy 2 user's program, which knows nothing of arrayshim: it trains, saves, loads and predicts.

python user_script.py STEPS PIPE[+vectors]... prints one line of JSON for each pipeline.
"""

import hashlib
import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import spacy
from thinc.neural import Model

os.environ["SPACY_HIDDEN_WIDTH"] = "8"  # an emulated GPU is slow to initialise a wide parser

PIPES = ("ensemble", "simple_cnn", "ner", "tagger", "parser")
NAMES, PLACES = ["Ada", "Omar", "Mei"], ["Lima", "Oslo"]
WORDS = NAMES + PLACES + ["loves", "hates", "old", "."]


def examples():
    for i, (name, place, verb) in enumerate((n, p, v) for n in NAMES for p in PLACES for v in ["loves", "hates"]):
        words = [name, verb] + ["old"] * (i % 3) + [place]
        text, last = " ".join(words), len(words) - 1
        yield text, {
            "cats": {"GOOD": float(verb == "loves"), "BAD": float(verb == "hates")},
            "entities": [(0, len(name), "PERSON"), (len(text) - len(place), len(text), "GPE")],
            "tags": ["NNP", "VBZ"] + ["JJ"] * (i % 3) + ["NNP"],
            "heads": [1, 1] + [last] * (i % 3) + [1],
            "deps": ["nsubj", "ROOT"] + ["amod"] * (i % 3) + ["dobj"],
        }  # fmt: skip


TEXTS, GOLDS = zip(*examples())
LABELS = {"textcat": ["GOOD", "BAD"], "ner": ["PERSON", "GPE"], "tagger": [], "parser": ["nsubj", "amod", "dobj"]}


def blank(vectors=False):
    spacy.util.fix_random_seed(0)
    Model.ops.xp.random.seed(0)  # spaCy 2.0 does not seed CuPy
    nlp = spacy.blank("en")
    if vectors:
        nlp.vocab.reset_vectors(shape=(len(WORDS), 8))
        nlp.vocab.vectors.name = "test_vectors"
        for word, vector in zip(WORDS, np.random.RandomState(0).standard_normal((len(WORDS), 8)).astype("float32")):
            nlp.vocab.set_vector(word, vector)
    return nlp


def build(kind, vectors=False, **options):
    nlp = blank(vectors)
    name = kind if kind in LABELS else "textcat"
    pipe = nlp.create_pipe(name, config={"architecture": kind, "exclusive_classes": True} if name == "textcat" else {})
    for label in LABELS[name]:
        pipe.add_label(label)
    nlp.add_pipe(pipe)
    return nlp, nlp.begin_training(**options)


def train(nlp, optimizer, steps, drop=0.1):
    history = []
    for _ in range(steps):
        losses = {}
        nlp.update(TEXTS, GOLDS, sgd=optimizer, losses=losses, drop=drop)
        history.append(float(sum(losses.values())))
    return history


def on_host(x):
    return x.get() if hasattr(x, "get") else np.asarray(x)


def layers_of(nlp):
    model = nlp.pipeline[0][1].model
    layers = list(model) if isinstance(model, tuple) else [model]
    for layer in layers:
        layers += [child for child in layer._layers if not any(child is seen for seen in layers)]
    return [layer for layer in layers if hasattr(layer, "_mem") and layer._mem.weights.size]


def digest(nlp):
    return hashlib.sha256(b"".join(on_host(layer._mem.weights).tobytes() for layer in layers_of(nlp))).hexdigest()


def annotations(nlp, batch_size=5):
    docs = nlp.pipe(TEXTS, batch_size=batch_size)
    return [[[[t.tag_, t.dep_, t.head.i, t.ent_type_] for t in doc], sorted(doc.cats.items())] for doc in docs]


def main(steps, *pipelines):
    for pipeline in pipelines:
        nlp, optimizer = build(pipeline.split("+")[0], vectors="+" in pipeline)
        losses = train(nlp, optimizer, int(steps))
        with tempfile.TemporaryDirectory() as folder:
            nlp.to_disk(folder)
            loaded = spacy.load(Path(folder))
        report = {"device": Model.ops.device, "losses": losses, "digest": digest(nlp)}
        print(json.dumps(dict(report, reloads=annotations(loaded) == annotations(nlp))))


if __name__ == "__main__":
    main(*sys.argv[1:])
