"""Give a command a flag for each option of a record, such as `Model`."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

import typer

from dialectgap.options import Options

Given = dict[str, Any]
"""The options that the user gave, by their names in the record."""


@dataclass(frozen=True)
class FlagsOf:
    """Stands for a record's flags, in a parameter's `Annotated[Given, ...]`."""

    record: type[Options]
    required: Collection[str] = ()
    only: Collection[str] = ()
    prefix: str = ""
    """`--translate` turns `--to` into `--translate-to`, and is itself the first option's flag."""

    def parameters(self, group: str) -> dict[str, Parameter]:
        """Return a parameter that Typer understands for each option."""
        fields = self.record.__pydantic_fields__
        options = self.only or sorted(fields, key=lambda option: bool(fields[option].kw_only))
        return {option: self._parameter(group, option) for option in options}

    def _parameter(self, group: str, option: str) -> Parameter:
        field, flag = self.record.__pydantic_fields__[option], self.record.flags()[option]
        name = flag.name or "--" + option.replace("_", "-")
        if self.prefix:
            name = self.prefix + ("" if field.is_required() else name[1:])
        if field.annotation == bool | None:
            name += f"/--no-{name[2:]}"
        default, described = field.default, flag.help
        if self.prefix and not field.is_required():
            described = f"For {self.prefix}: {described[0].lower()}{described[1:]}"
        if option in self.required:
            default = Parameter.empty
        elif not isinstance(default, int | float):
            # None tells a flag that was left out from one that repeats the default.
            described += f" [default: {default}]" if isinstance(default, str) else ""
            default = None
        shown = typer.Option(name, metavar=flag.metavar, help=described)
        annotation: Any = Annotated[flag.type or field.annotation, shown]
        return Parameter(
            f"{group}_{option}", Parameter.KEYWORD_ONLY, default=default, annotation=annotation
        )


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Replace each `FlagsOf` parameter of a command by the flags, and gather their values."""
    groups: dict[str, dict[str, Parameter]] = {}
    parameters: list[Parameter] = []
    for name, parameter in signature(command).parameters.items():
        marker = parameter.annotation.__metadata__[0]
        if isinstance(marker, FlagsOf):
            groups[name] = marker.parameters(name)
            parameters += groups[name].values()
        else:
            parameters.append(parameter.replace(kind=Parameter.KEYWORD_ONLY))

    @wraps(command)
    def gathering(**values: Any) -> None:
        for name, flags in groups.items():
            found = {option: values.pop(flag.name) for option, flag in flags.items()}
            values[name] = {o: value for o, value in found.items() if value != flags[o].default}
        command(**values)

    gathering.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    gathering.__annotations__ = {each.name: each.annotation for each in parameters}
    return gathering
