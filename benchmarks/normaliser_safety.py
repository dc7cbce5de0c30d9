"""Measure what a normaliser spoils in held-out text, and how much of a gap it closes.

Usage: python benchmarks/normaliser_safety.py [SET...] [--show]    (--show prints each fault)

A fix learns from a set's learning split and rewrites its test split. XNLIvar has one split, which
is cut into five folds by source. Sentences count once each, and not if the fix has learned them.
Foreign sentences are the standard test sentences of the sets in other languages, and ReDial's
English questions. A negation is lost if the output has fewer than both the dialect sentence and
its standard one, and invented if it has more than both.
"""

import argparse
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import regex
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import dialectgap
from dialectgap.data.catalogue import load_benchmark
from dialectgap.report.adaptation import Adaptation
from dialectgap.tasks.benchmark import Benchmark

LEARNING_SPLITS = {
    "xsid-de": "dev",
    "xsid-it": "dev",
    "xsid-no": "dev",
    "nusax": "train",
    "sib200-ar": "train",
    "sib200-it": "train",
    "xnlivar-es": None,
    "xnlivar-eu": None,
}
FOLDS = 5

# Model-written patterns for the negations of each standard and its dialects. The normaliser never
# reads them. Unlike its own lists, they have the dialects' forms, and forms with an affix.
NEGATIONS = {
    "de": r"nicht?s?|nie|nein|kein\w*|ohne|"
    r"n[eöi]+[dt]a?|nix|nüt|nimm(a|er)|k(oa|ei|uan|aa)n?[aei]?",
    "it": r"non?|nun|nen|nn|nol|minga|miga|mai|mae|senza|sensa|[sc]en[zçc]e|[sc]h?en[ae]|"
    r"n[ie]s+c?i?un[aoe]?|nuddu|nudda|perun[au]|ni?ente|nenti|nulla|nuie|gnente?|mancu",
    "nb": r"ikk[ej]e?|ikje|itt?[jc]h?e?|itte|ingen|ingenting|aldri|uten|utan|nei",
    "id": r"tidak|tak|bukan|belum|jangan|tanpa|n?gg?ak|enggak|hana|han|kon|bek|sing|ten|tusing|"
    r"nenten|eda|kada|kadida|kadada|balum|de|deggaga|tennia|detto|aja|ora|udu|durung|tadek|ta|jhek|"
    r"benni|tad[ae]|ghitak|i?ndak|jan|alun|h?enteu|teu|tong|ulah|moal|n?dang|unang|so|naso|hurung",
    "ar": r"[وف]?(لا|لم|لن|ليس\w{0,2}|مش|موش|مو|ماشي|فش|ما?\w{2,}ش)|دون|بدون|غير|عدم",
    "es": r"no|ni|nunca|jama[sh]?|na|nada|naa|nadie|ningun\w*|tampoco|sin",
    "eu": r"ez|e[zt][tz]\w+|ezin\w*|ezer\w*|inor\w*|inoiz|gabe\w*|barik|en(ue|ai|au)\w+",
}


@cache
def load(name: str) -> Benchmark:
    """Return a built-in set, but without Ngaju, some of whose rows are misaligned."""
    benchmark = load_benchmark(name)
    kept = tuple(variant for variant in benchmark.variants if variant.dialect != "Ngaju")
    return replace(benchmark, variants=kept) if kept != benchmark.variants else benchmark


def splits(name: str) -> Iterator[tuple[Benchmark, Benchmark]]:
    """Yield what to learn from and what to test on."""
    test = load(name)
    if split := LEARNING_SPLITS[name]:
        yield load(f"{name}:{split}"), test
        return
    sources = sorted({example.source for example in test.standard})
    for held in (set(sources[fold::FOLDS]) for fold in range(FOLDS)):
        yield (
            test.only(example.source not in held for example in test.standard),
            test.only(example.source in held for example in test.standard),
        )


def standard_texts(benchmark: Benchmark) -> set[str]:
    return {text for example in benchmark.standard for text in example.texts}


def foreign_texts(language: str) -> dict[str, list[str]]:
    """Return the standard test sentences of each other language."""
    found: dict[str, set[str]] = {}
    for other in map(load, LEARNING_SPLITS):
        found.setdefault(other.language, set()).update(standard_texts(other))
    found["en"] = {example.texts[0] for example in load("redial-math").standard}
    return {code: sorted(texts) for code, texts in found.items() if code != language}


def negations(text: str, language: str) -> int:
    plain = regex.sub(r"\p{Mn}", "", unicodedata.normalize("NFD", text.lower()))
    pattern = regex.sub(r"\p{Mn}", "", unicodedata.normalize("NFD", NEGATIONS[language]))
    return sum(bool(regex.fullmatch(pattern, word)) for word in regex.findall(r"\p{L}+", plain))


def word_model(benchmark: Benchmark) -> object:
    """Return the tutorial's model, fitted on the standard side."""
    model = make_pipeline(
        TfidfVectorizer(sublinear_tf=True), LogisticRegression(C=30, max_iter=500)
    )
    examples = benchmark.standard
    return model.fit([e.texts[0] for e in examples], [e.label for e in examples])


def trials(
    fix: dialectgap.Normaliser, learned: set[str], test: Benchmark, foreign: slice
) -> Iterator[tuple[str, bool, tuple[str, ...]]]:
    """Yield the kind of each trial, whether the fix spoiled it, and its texts."""
    for text in sorted(standard_texts(test) - learned):
        yield "standard", (fixed := fix(text)) != text, (text, fixed)
    for code, texts in foreign_texts(test.language).items():
        for text in texts[foreign]:
            yield code, (fixed := fix(text)) != text, (text, fixed)
    pairs = {(test.standard[v.standard].texts[0], v.texts[0]) for v in test.variants}
    for standard, variant in sorted(pair for pair in pairs if pair[0] not in learned):
        texts = standard, variant, fix(variant)
        meant, before, after = (negations(text, test.language) for text in texts)
        yield "invented", after > max(meant, before), texts
        if meant and before:
            yield "lost", after < min(meant, before), texts


def measure(name: str, show: bool) -> str:
    """Return a set's row of the table."""
    language, closing = load(name).language, "| | | |"
    total: Counter[str] = Counter()
    spoiled: Counter[str] = Counter()
    folds = list(splits(name))
    for fold, (learning, test) in enumerate(folds):
        with tempfile.TemporaryDirectory() as folder:
            if LEARNING_SPLITS[name]:
                found = dialectgap.adapt(learning, word_model(learning), test=test, out=folder)
                closing = closing_cells(found)
            else:
                dialectgap.adapt(learning, out=folder)
            fix = dialectgap.Normaliser.load(folder)
        own_share = slice(fold, None, len(folds))  # Each foreign sentence meets one fold's fix.
        for kind, is_spoiled, texts in trials(fix, standard_texts(learning), test, own_share):
            total[kind] += 1
            spoiled[kind] += is_spoiled
            if show and is_spoiled:
                print(kind, *texts, sep="\n    ")

    codes = list(foreign_texts(language))
    worst = max(codes, key=lambda code: spoiled[code] / total[code])

    def share(*kinds: str) -> str:
        bad, of = (sum(counts[kind] for kind in kinds) for counts in (spoiled, total))
        return f"{bad:,} of {of:,} ({bad / of:.1%})" if bad else f"0 of {of:,}"

    cells = share("standard"), share(*codes), f"{worst}: {share(worst)}", share("lost")
    return f"| `{name}` | {' | '.join(cells)} | {share('invented')} | {closing} |"


def closing_cells(found: Adaptation) -> str:
    before, after = found.before, found.after
    figures = [
        f"{before.standard_accuracy:.1f}",
        f"{before.variant_accuracy:.1f} → {after.variant_accuracy:.1f}",
        *(
            f"{one.points:.1f} [{one.low:.1f}, {one.high:.1f}]" if one else "no clear gap"
            for one in (found.gain, found.closed, found.standard_change)
        ),
    ]
    return " | ".join(figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(LEARNING_SPLITS))
    parser.add_argument("--show", action="store_true")
    arguments = parser.parse_args()
    print(
        "| Set | Standard changed | Foreign changed | Worst language | Negation lost | Invented | "
        "Standard | In dialect | Gain | Closed, % | Change in standard |"
    )
    print("|---|" + "--:|" * 10)
    for name in arguments.sets:
        print(measure(name, arguments.show), flush=True)


if __name__ == "__main__":
    main()
