"""The layout of `--help`: a long list of flags is grouped into panels, the usual ones first."""

from typing import Any

from typer.core import TyperCommand, TyperGroup

_PANELS = {
    "Data": """--standard --variant --dialect-column --task --limit --precision --sample-seed
        --text-column --label-column --labels --no-labels --reference --languages --choice-column
        --gold --match --decimal --id-column --source-column --benchmark --id-field --text-field
        --source-field --dialect-field --pair-by --encoding --skip-bad-rows --accept""",
    "Scores": "--metric --filter --scorer --judge --reducer",
    "System": """--model --function --predictions --match-by --normalise --zero-shot --hypothesis
        --candidates --model-labels --revision --device --device-map --dtype --batch-size
        --max-length --allow-pickle""",
    "Prompt": """--prompt --show-prompt --answer --chat-template --max-new-tokens --temperature
        --seed""",
    "Server": "--base-url --api-key-env --concurrency --timeout --retries --request-option",
    "Translation": """--translate --translate-from --translate-to --translate-max-new-tokens
        --translate-base-url --translate-api-key-env --translate-request-option""",
    "Gate": "--max-gap --min-accuracy --gate-dialects",
    "Output": "--out --name --json --dry-run --reuse --fresh --help",
}
_MOST_IN_ONE_LIST = 14


class CommandWithPanels(TyperCommand):
    """Lists a command's own flags first, and then those that several commands share, by topic."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        shown = [(p, record) for p in self.get_params(ctx) if (record := p.get_help_record(ctx))]
        flags = {p.opts[0]: record for p, record in shown if p.param_type_name == "option"}
        shared = {}
        if len(flags) > _MOST_IN_ONE_LIST:
            for title, names in _PANELS.items():
                # A lone flag, such as the --seed of `train`, is the command's own.
                if len(present := [name for name in names.split() if name in flags]) > 1:
                    shared[title] = [flags.pop(name) for name in present]
        arguments = [record for p, record in shown if p.param_type_name == "argument"]
        for title, rows in {"Arguments": arguments, "Options": [*flags.values()], **shared}.items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)


class GroupWithSummaries(TyperGroup):
    """Lists each command with the whole of its first paragraph, which Click would cut short."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        listed = {name: each.help or "" for name, each in self.commands.items() if not each.hidden}
        with formatter.section("Commands"):
            formatter.write_dl([(name, text.partition("\n\n")[0]) for name, text in listed.items()])
