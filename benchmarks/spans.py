"""Measure the gap in span F1 of two real taggers.

Usage: python benchmarks/spans.py slots|entities

slots: a logistic regression over each token's word and neighbours, fitted on the German side of
xsid-de-slots:dev, on the test split before and after `adapt`. Nothing is tuned.

entities: dslim/bert-base-NER on entities.tsv, whose English and Scots sentences are model-written
and model-labelled. Its tags are compared with those of plain transformers, and the F1 with seqeval.
"""

import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from seqeval.metrics import f1_score
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import dialectgap
from dialectgap.data.catalogue import load_benchmark

NER_MODEL = "dslim/bert-base-NER"


def features(tokens):
    words = ["<s>", "<s>", *map(str.lower, tokens), "</s>", "</s>"]
    return [
        {f"word{offset}": words[at + 2 + offset] for offset in range(-2, 3)}
        | {"prefix": token[:3].lower(), "suffix": token[-3:].lower()}
        | {"capital": token[0].isupper(), "digit": token[0].isdigit()}
        for at, token in enumerate(tokens)
    ]


def slots(folder):
    examples = load_benchmark("xsid-de-slots:dev").standard
    model = make_pipeline(DictVectorizer(), LogisticRegression(C=10, max_iter=1000)).fit(
        [row for example in examples for row in features(example.texts[0].split())],
        [tag for example in examples for tag in example.label.split()],
    )

    def tag(batch):
        tags = iter(model.predict([row for tokens in batch for row in features(tokens)]))
        return [[next(tags) for _ in tokens] for tokens in batch]

    # This leaves out the test sentences that are in dev too, so the tagger has seen none either.
    fix = dialectgap.adapt("xsid-de-slots", dialectgap.Batched(tag, size=1000), out=folder)
    print(fix.conclusion, *fix.notes, sep="\n")
    print("\n| Dialect | Pairs | Standard | Dialect | Gap | Dialect after | Gap after |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, change in {"All": fix, **fix.dialects}.items():
        old, new = (
            f"{gap.variant_accuracy:.1f} | {gap.points:.1f} [{gap.low:.1f}, {gap.high:.1f}]"
            for gap in (change.before, change.after)
        )
        standard = f"{change.before.pairs:,} | {change.before.standard_accuracy:.1f}"
        print(f"| {name} | {standard} | {old} | {new} |")


def tagged(number, marked):
    """Return the tokens and tags of a sentence such as `to [LOC Fort William] .`."""
    tokens, tags = [], []
    for kind, name, word in re.findall(r"\[(\w+) (.+?)]|(\S+)", marked):
        for at, token in enumerate((name or word).split()):
            tokens.append(token)
            tags.append(f"{'I' if at else 'B'}-{kind}" if kind else "O")
    return {"id": number, "tokens": tokens, "tags": tags}


def entities(folder):
    from transformers import AutoModelForTokenClassification, AutoTokenizer

    table = pd.read_csv(Path(__file__).with_name("entities.tsv"), sep="\t")
    standard, scots = (pd.DataFrame([tagged(*row) for row in table[c].items()]) for c in table)
    benchmark = dialectgap.read_benchmark(standard, {"Scots": scots}, task="spans")
    results = dialectgap.evaluate(benchmark, NER_MODEL, out=folder)
    print(results.to_frame()[["dialect", "standard_accuracy", "variant_accuracy", "low", "high"]])

    tokenizer = AutoTokenizer.from_pretrained(NER_MODEL)
    model = AutoModelForTokenClassification.from_pretrained(NER_MODEL)
    for side, rows in {"standard": standard, "variant": scots}.items():
        plain = []
        for tokens in rows["tokens"]:
            inputs = tokenizer(tokens, is_split_into_words=True, return_tensors="pt")
            best, words = model(**inputs).logits[0].argmax(-1).tolist(), inputs.word_ids()
            plain.append([model.config.id2label[best[words.index(n)]] for n in range(len(tokens))])
        ours = results.pairs()[f"{side}_prediction"].str.split()
        same = sum(a == b for a, b in zip(ours, plain, strict=True))
        f1 = 100 * f1_score(rows["tags"].tolist(), plain)
        print(f"{side}: {same} of {len(plain)} sentences as in transformers; seqeval: {f1:.2f}")


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        {"slots": slots, "entities": entities}[sys.argv[1]](Path(temporary) / "out")
