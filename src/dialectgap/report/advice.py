"""What to do about a result: the next steps, each with a command for a shell."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from importlib.resources import files
from math import floor
from pathlib import Path
from typing import Any

from dialectgap.analysis.adaptation import MeasuredFix
from dialectgap.analysis.caveats import ConstantAnswer
from dialectgap.analysis.compare import Margin, Ranking
from dialectgap.analysis.gap import Gap
from dialectgap.analysis.gate import beats_chance
from dialectgap.analysis.headline import SMALL_GAP, Headline, Verdict, dialects_with, is_small
from dialectgap.analysis.scored import ScoredRun
from dialectgap.errors import counted
from dialectgap.report.document import Paragraph, Section, paragraphs
from dialectgap.report.words import words_of
from dialectgap.runs.adaptation import MODEL, WORD_LIST
from dialectgap.stats.contrasts import Figure
from dialectgap.stats.power import sources_needed
from dialectgap.storage.files import slug
from dialectgap.tasks.benchmark import WITHOUT_LABELS
from dialectgap.tasks.kinds import KINDS
from dialectgap.tasks.metric import ACCURACY

# The options of a model that can change an answer, and the variable with its server's key.
_FLAGS = {"name": "--model", "labels": "--model-labels", "request_options": "--request-option"}
_FLAGS |= {
    option: "--" + option.replace("_", "-")
    for option in (
        *("revision", "base_url", "api_key_env", "zero_shot", "hypothesis", "max_length"),
        *("prompt", "answer", "chat_template", "max_new_tokens", "temperature", "seed", "dtype"),
        "candidates",
    )
}
_BLANKS = {
    "BENCHMARK": "your benchmark file, or the flags that named this run's data",
    "MODEL": "the model that gave these answers",
    "MODULE:NAME": "the function's module and name, and --batch-size if it takes lists",
    "SCORER_MODULE:NAME": "the scorer's module and name",
    "JUDGE_FILE": "the judge's file",
    "NEW_RUN": "the new run's folder",
    "URL": "the server's address",
    "KEY_VARIABLE": "the name of the environment variable that holds the server's key",
}
# A run may be someone else's, so a pasted command must not send a key where that run says.
_SERVER_BLANKS = {"base_url": "URL", "api_key_env": "KEY_VARIABLE"}
_ENOUGH_FOR_A_RANGE = 50
_INFORMANTS = "informants.csv lists the speakers, with the columns id and dialect."


@dataclass(frozen=True)
class Step:
    """Something to do, why, and how."""

    title: str
    reason: str
    commands: tuple[str, ...] = ()
    hint: str = ""
    """What the user must supply before the command can run."""
    adds_data: bool = False
    """Whether it is to narrow a range with more sentences."""

    def section(self, title: str, tag: str = "") -> Section:
        """Return the step under a title."""
        blocks = Paragraph(self.reason), *paragraphs(self.commands, "command")
        return Section(*blocks, Paragraph(self.hint, "note"), title=title, tag=tag)


_CHECK_THE_MODEL = Step(
    "Check the model", "See that it was made for this task, and that its answers are read as meant."
)


def steps_for(headline: Headline, detect: float, *, is_explained: bool) -> list[Step]:
    """Return the steps that fit a result, the most pressing first. There is at least one."""
    scored, verdict = headline.scored, headline.verdict
    if verdict is Verdict.NO_VARIANTS:
        return [_add_variants(scored)]
    if verdict is Verdict.NOTHING_MEASURED:
        is_constant = isinstance(headline.caveats[0], ConstantAnswer)
        return [_CHECK_THE_MODEL if is_constant else _check_the_data(scored)]
    explain = [_explain(scored)] if _can_be_asked_again(scored) and not is_explained else []
    if verdict is Verdict.FORECAST:
        reason = "Only text that speakers wrote can show the real gap."
        return [_collecting(Step("Confirm the forecast with speakers", reason), scored), *explain]
    worse = dialects_with(Verdict.WORSE, headline.measured.dialects)
    if is_small(scored.gap) and all(is_small(scored.dialect_gaps[name]) for name in worse):
        return [_guard(scored) if beats_chance(scored) else _CHECK_THE_MODEL]
    if verdict not in (Verdict.WORSE, Verdict.ANSWERS_CHANGE) and not worse:
        gap, extra = scored.scores.gap(), _cost_of_pooling(scored.gap)
        return [_more_data(scored, gap, detect, words_of(scored).gap, extra)]
    can_adapt = scored.benchmark.task.can_be_asked and not _is_rewritten(scored)
    return [*explain, _adapt(scored) if can_adapt else _try_another(scored)]


def step_to_choose(ranking: Ranking, best: str, other: str, detect: float) -> Step:
    """Return how to choose between the best system and the closest, which have these names."""
    margin, scored = ranking.margins[0], ranking.best.scored
    said, lead = _disagreement(margin, best, other, scored), margin.accuracy
    runs = [_argument(each.scored.run.root) for each in (margin.other, ranking.best)]
    if ranking.is_decided:
        why = " for consistency" * scored.benchmark.by_agreement
        reason = f"{said} This gives the difference for each dialect."
        return _with_command(f"Prefer {best}{why}", reason, ["compare", *runs])
    if lead.low is not None and lead.high is not None and max(-lead.low, lead.high) < detect:
        reason = f"They very likely differ by under {detect:g} points. {said}"
        return _with_command(f"Choose {best} or {other} by cost", reason, ["compare", *runs])
    step = _more_data(scored, margin.lead, detect, f"difference between {best} and {other}")
    again = "Then evaluate both systems." if scored.benchmark.task.can_be_asked else ""
    return replace(step, reason=f"{said} {step.reason}", hint=f"{step.hint} {again}".strip())


def _disagreement(margin: Margin, best: str, other: str, scored: ScoredRun) -> str:
    """Return how often two systems give different answers, and which then does better."""
    words, where = words_of(scored), " in dialect" * scored.scores.paired
    opening = (
        f"They disagree on {margin.disagreements:,} of {counted(margin.items, 'answer')}{where}"
    )
    if not margin.disagreements:
        return f"{opening}."
    does = "is right" if words.metric == ACCURACY.name else "scores higher"
    does = "alone keeps its standard answer" if scored.benchmark.by_agreement else does
    rest = margin.disagreements - margin.wins - margin.losses
    return (
        f"{opening}: {best} {does} in {margin.wins:,}, and {other} in {margin.losses:,}."
        + f" The other {rest:,} favour neither." * bool(rest)
    )


def use_fix(fix: MeasuredFix) -> list[Step]:
    """Return the steps for a fix that helps."""
    folder, model, flags = _argument(fix.folder), "the model", _system_flags(fix.before.scored)
    if fix.normaliser_alone:
        model, flags = "the distilled model", ["--model", _argument(fix.folder / MODEL)]
    return [
        Step(
            f"Put the normaliser in front of {model}",
            "Pass every text through it, standard or not: that is what was measured.",
            (f"import dialectgap; normalise = dialectgap.Normaliser.load({folder!r})",),
            "This is Python. normalise(text) returns the rewritten text. Ship normaliser.json and "
            "words.tsv, under the licences that the folder's README.md names. They need only "
            "requirements-fix.txt, and dialectgap installed with --no-deps.",
        ),
        _with_command(
            "Confirm the gain on your own data",
            "Sentences that the fix has learned from are left out.",
            [
                "evaluate",
                "BENCHMARK",
                *_scoring_flags(fix.before.scored),
                *flags,
                "--normalise",
                folder,
            ],
        ),
    ]


def check_guesses() -> Step:
    """Return the first step for a fix that was learned without pairs."""
    return Step(
        f"Have a speaker check and complete {WORD_LIST}",
        "The fix was learned without pairs, so its words are guesses. A wrong one can change what "
        "a message means, even where the score rises. The folder's README.md lists the commonest "
        "words that it could not place: add a row for each.",
    )


def collect_more_pairs(scored: ScoredRun) -> Step:
    """Return the step for a fix that does not help, where the loss is clear."""
    reason = "Leave this fix out. One that learns from more pairs may do better."
    return _collecting(Step("Collect more pairs to learn from", reason), scored)


def _add_variants(scored: ScoredRun) -> Step:
    reason = "A gap needs the same sentences in the standard and in dialect."
    step = Step("Have speakers rewrite the sentences in dialect", reason)
    return _collecting(step, scored) if scored.benchmark.task.can_be_asked else step


def _check_the_data(scored: ScoredRun) -> Step:
    words = "Check the data", "Correct what the warning names, and measure again."
    command = ["data", "check", _benchmark_argument(scored)]
    return _with_command(*words, command) if scored.benchmark.task.can_be_asked else Step(*words)


def _guard(scored: ScoredRun) -> Step:
    least = floor(min(scored.gap.standard_accuracy, scored.gap.variant_accuracy) - SMALL_GAP)
    limits, also = ["--max-gap", str(SMALL_GAP)], ""
    if not scored.benchmark.by_agreement:
        limits += ["--min-accuracy", str(max(least, 1))]
        also = ", and scores about as well as this one does now"
    words = words_of(scored)
    return _with_command(
        f"Keep the {words.gap} small",
        f"On average over the dialects, it is below {SMALL_GAP}{words.gap_unit}. Check each new "
        f"version's run: this fails unless every benchmark in it keeps that limit{also}.",
        ["gate", _argument(scored.run.root), *limits],
    )


def _use_all(scored: ScoredRun) -> Step:
    reason = "This was a sample. The rest of the benchmark will narrow the range."
    command = ["evaluate", _benchmark_argument(scored), *_scoring_flags(scored)]
    command += _system_flags(scored)
    hint = "Add the flags of this run's translator or normaliser." * _is_rewritten(scored)
    return _with_command("Evaluate on all the sentences", reason, command, hint)


def _adapt(scored: ScoredRun) -> Step:
    out = f"{slug(_name(scored).partition(':')[0])}-fix"
    flags = [*_scoring_flags(scored), *_system_flags(scored), "--out", out]
    return _with_command(
        "Learn a fix, and test it",
        "This learns to rewrite dialect text into the standard before the model reads it, and "
        "measures the gain on sentences that it did not learn from.",
        ["adapt", _benchmark_argument(scored), *flags],
    )


def _try_another(scored: ScoredRun) -> Step:
    how = "Evaluate" if scored.benchmark.task.can_be_asked else "Import the scores of"
    reason = f"{how} another model or prompt on the same items, and compare the two."
    command = ["report", _argument(scored.run.root), "NEW_RUN"]
    return _with_command("Try another system", reason, command)


def _is_rewritten(scored: ScoredRun) -> bool:
    """Tell whether a translator or a normaliser stands in front of a run's system."""
    return any(example.translation for example in scored.benchmark.examples())


def _can_be_asked_again(scored: ScoredRun) -> bool:
    """Tell whether `explain` can put new sentences to a run's system."""
    card = scored.run.manifest.system
    return not (
        not scored.benchmark.task.can_be_asked
        or "explain" in scored.benchmark.task.refusals
        or scored.benchmark.scorer
        or scored.run.manifest.read_only
        or "predictions" in card.identity
        or card.identity.get("translate") == "released"
        # The normalisers of a cross-validation are not stored.
        or (card.recipe or {}).get("normalise", "") is None
    )


def _cost_of_pooling(gap: Gap) -> float:
    """Return how many times more sources it takes that a verdict must also hold by pairs."""
    pooled = gap.pooled
    if gap.low is None or gap.high is None or pooled.low is None or pooled.high is None:
        return 1.0
    return max((pooled.high - pooled.low) / (gap.high - gap.low), 1.0) ** 2


def _sources_to_add(difference: Figure, detect: float, extra: float) -> tuple[int, float] | None:
    """Return how many more sources would detect a difference, and its size in points.

    It is `detect`, unless the sample is large enough for that already: then it is a small gap,
    or else the one that was measured.
    """
    for target in (detect, SMALL_GAP, round(difference.points, 1)):
        needed = round(extra * sources_needed(difference.by_source, target)) if target > 0 else 0
        if (more := needed - len(difference)) > 0:
            return more, target
    return None


def _explain(scored: ScoredRun) -> Step:
    title = f"Find the words that {words_of(scored).break_} answers"
    card = scored.run.manifest.system
    reason = (
        "This puts each changed word back into its standard form and asks the model again. "
        "The next report names the words."
    )
    recipe, flags = card.recipe or {}, _system_flags(scored) if "function" in card.identity else []
    for prefix, options in {"--": recipe, "--translate-": recipe.get("translate") or {}}.items():
        for option, blank in _SERVER_BLANKS.items():
            flags += [prefix + option.replace("_", "-"), blank] if options.get(option) else []
    return _with_command(title, reason, ["explain", _argument(scored.run.root), *flags])


def _more_data(
    scored: ScoredRun, difference: Figure, detect: float, what: str, extra: float = 1.0
) -> Step:
    """Return the step that narrows the range of a gap, or of a difference between systems."""
    step = (
        _use_all(scored)
        if scored.benchmark.sampling
        else _collect(scored, difference, detect, what, extra)
    )
    return replace(step, adds_data=True)


def _collect(scored: ScoredRun, difference: Figure, detect: float, what: str, extra: float) -> Step:
    title = "Collect more sentences"
    reason = "New sentences narrow the range; more rewrites of the same ones do little."
    if difference.estimate().low is None:
        title = f"Collect at least {_ENOUGH_FOR_A_RANGE} more sentences"
        reason = "These are too few for a range, or to estimate how many it would take."
    elif needed := _sources_to_add(difference, detect, extra):
        more, target = needed
        rounded = round(more, min(0, 2 - len(str(more))))
        title = f"Collect about {rounded:,} more sentences"
        reason = f"With those, a {target:g}-point {what} would show 4 times in 5."
    if not scored.benchmark.task.can_be_asked:
        return Step(title, f"{reason} Score them with the same tool, and import the logs again.")
    step = Step(title, reason)
    return _collecting(step, scored) if scored.benchmark.variants else step


def _collecting(step: Step, scored: ScoredRun) -> Step:
    """Return a step with the command that asks speakers for rewrites.

    They rewrite the benchmark's own sentences if it has no variants yet, and otherwise new ones.
    """
    benchmark, hint = scored.benchmark, _INFORMANTS
    if "collect" in benchmark.task.refusals:
        return step
    sentences = [_benchmark_argument(scored)]
    if benchmark.variants:
        kind = benchmark.task.kind
        sentences = ["--standard", "new.csv", *["--task", kind] * (kind in KINDS)]
        answers = " with their expected answers" * _has_golds(scored)
        hint = f"new.csv has the new items{answers}. {hint}"
    flags = ["--informants", "informants.csv", "--every-dialect", "--out", "collected"]
    command = ["collect", "assign", *sentences, *flags]
    return _with_command(step.title, step.reason, command, hint)


def _with_command(title: str, reason: str, arguments: list[str], hint: str = "") -> Step:
    """Return a step with a quoted command, and a hint for each blank that the user must fill."""
    blanks = (f"For {name}, put {what}." for name, what in _BLANKS.items() if name in arguments)
    command = shlex.join(["dialectgap", *arguments])
    return Step(title, reason, (command,), " ".join([hint, *blanks]).strip())


def _argument(path: Path) -> str:
    """Return a path in a form that cannot be taken for a flag."""
    return f"./{path}" if str(path).startswith("-") else str(path)


def _benchmark_argument(scored: ScoredRun) -> str:
    """Return a built-in benchmark's name. A run does not record the files of a user's own."""
    # The catalogue itself takes long to import, and only its names are needed.
    entry = f"data/catalogue/benchmarks/{_name(scored).partition(':')[0]}.toml"
    # A table of the user's that happens to have such a name has no language and no notes.
    is_described = scored.benchmark.language or scored.benchmark.notes
    is_built_in = is_described and (files("dialectgap") / entry).is_file()
    return _name(scored) if is_built_in else "BENCHMARK"


def _name(scored: ScoredRun) -> str:
    return scored.benchmark.name.removesuffix(WITHOUT_LABELS)


def _scoring_flags(scored: ScoredRun) -> list[str]:
    """Return the flags by which a run's answers were scored."""
    benchmark, flags = scored.benchmark, []
    if benchmark.scorer:
        is_judge = "judge" in benchmark.scorer
        flags = ["--judge", "JUDGE_FILE"] if is_judge else ["--scorer", "SCORER_MODULE:NAME"]
    elif benchmark.task.writes_text and benchmark.labelled:
        flags = ["--metric", benchmark.metric.name.lower()]
    return ["--no-labels"] * (
        benchmark.name.endswith(WITHOUT_LABELS) or not _has_golds(scored)
    ) + flags


def _has_golds(scored: ScoredRun) -> bool:
    """Tell whether the data gave gold answers. An embedding model's task makes its own."""
    return scored.benchmark.labelled and scored.benchmark.task.kind in KINDS


def _system_flags(scored: ScoredRun) -> list[str]:
    """Return the flags that name a run's system, without any rewriter in front of it."""
    card = scored.run.manifest.system
    if "function" in card.identity:
        return ["--function", "MODULE:NAME"]
    return list(_model_flags(card.recipe or {})) or ["--model", "MODEL"]


def _model_flags(recipe: Mapping[str, Any]) -> Iterator[str]:
    for option, flag in _FLAGS.items():
        value = recipe.get(option)
        value = _SERVER_BLANKS.get(option, value) if value else value
        if value is True:
            yield flag
        elif value is False:
            yield from ["--no-chat-template"] * (option == "chat_template")
        elif value is not None:
            listed = value if isinstance(value, list) else [value]
            for each in [",".join(map(str, listed))] if option == "labels" else listed:
                yield from (flag, str(each))
