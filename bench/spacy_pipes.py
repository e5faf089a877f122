"""Times spaCy 2 on the CPU with and without ``patch_thinc()``, in one run. Use the Python that has spaCy."""

import argparse
import time
from typing import Any, Callable, List, Tuple

import numpy as np
import spacy
import thinc
from spacy.gold import GoldParse

import arrayshim

DOCS_PER_BATCH, WORDS_PER_DOC, BATCHES_PER_TURN = 8, 28, 2
LABELS = {"textcat": "AB", "textcat, 10 labels": "ABCDEFGHIJ", "ner": ["THING"], "tagger": [], "parser": ["dep"]}


def batch(nlp: Any, random: np.random.RandomState) -> Tuple[List[Any], List[Any]]:
    """Documents and their annotations, made beforehand as ``spacy train`` does."""
    docs, golds = [], []
    for _ in range(DOCS_PER_BATCH):
        numbers = np.minimum(random.zipf(1.3, WORDS_PER_DOC), 5000).tolist()
        words = [f"w{number}x" for number in numbers]
        docs.append(nlp.make_doc(" ".join(words)))
        gold = GoldParse(
            docs[-1],
            cats={label: float(number % 2) for label, number in zip(LABELS["textcat, 10 labels"], numbers)},
            entities=[(0, len(words[0]), "THING")],
            tags=["NN" if number % 2 else "VB" for number in numbers],
            heads=[max(0, i - 1) for i in range(WORDS_PER_DOC)],
            deps=["ROOT"] + ["dep"] * (WORDS_PER_DOC - 1),
        )
        golds.append(gold)
    return docs, golds


def measure(name: str, turns: int) -> List[Tuple[float, float]]:
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("en")
    pipe = nlp.create_pipe(name.split(",")[0])
    for label in LABELS[name]:
        pipe.add_label(label)
    nlp.add_pipe(pipe)
    optimizer = nlp.begin_training()
    return [
        speed_up(nlp, lambda docs, golds: nlp.update(docs, golds, sgd=optimizer, drop=0.2), turns),
        speed_up(nlp, lambda docs, golds: list(nlp.pipe([doc.text for doc in docs])), turns),
    ]


def speed_up(nlp: Any, task: Callable[[Any, Any], Any], turns: int) -> Tuple[float, float]:
    """The unpatched time for a batch, and the median of unpatched / patched over pairs of turns."""
    random, pairs = np.random.RandomState(0), []
    for turn in range(turns):
        batches, seconds = [batch(nlp, random) for _ in range(BATCHES_PER_TURN)], {}
        for patched in (turn % 2, 1 - turn % 2):  # each goes first half of the time
            if patched:
                arrayshim.patch_thinc(quiet=True)
            for each in batches:  # warms the tokenizer's cache and the processor's
                task(*each)
            started = time.process_time()
            for each in batches:
                task(*each)
            seconds[patched] = (time.process_time() - started) / BATCHES_PER_TURN
            arrayshim.unpatch_thinc()
        pairs.append((seconds[0], seconds[0] / seconds[1]))
    return tuple(np.median(pairs, axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=30, help="pairs of turns for each figure (default: 30)")
    turns = parser.parse_args().turns
    if turns < 1:
        parser.error("--turns must be 1 or more")
    print(
        f"spaCy {spacy.__version__}, thinc {thinc.__version__}, NumPy {np.__version__}. Above 1, patched is faster.\n"
    )
    print("| pipe | training | unpatched | prediction | unpatched |\n" + "|---" * 5 + "|")
    for name in LABELS:
        results = measure(name, turns)
        print(f"| {name} | " + " | ".join(f"{ratio:.2f} | {seconds * 1e3:.1f} ms" for seconds, ratio in results) + " |")


if __name__ == "__main__":
    main()
