"""The benchmark file: which files hold a benchmark, and what their columns mean."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from dialectgap.data.joining import joined
from dialectgap.storage.delimited import Quotes
from dialectgap.storage.tables import TextTable, frame_table, plain_table, read_table
from dialectgap.storage.toml import TomlTable, read_record
from dialectgap.tasks.benchmark import Simulation
from dialectgap.tasks.choice import LETTERS, GoldForm
from dialectgap.tasks.kinds import KINDS
from dialectgap.tasks.matching import Match
from dialectgap.tasks.numbers import DecimalMark
from dialectgap.tasks.task import Task
from dialectgap.tasks.text import MetricName

PairBy = Literal["id", "text", "position"]
if TYPE_CHECKING:
    Kind = str
else:
    Kind = Literal[*KINDS]


class Columns(TomlTable):
    """The names of columns that do not have one of the usual names."""

    texts: tuple[str, ...] | None = Field(default=None, min_length=1)
    choices: tuple[str, ...] | None = Field(default=None, min_length=1, max_length=len(LETTERS))
    """One column for each option, or one column that lists them."""
    label: str | None = None
    id: str | None = None
    source: str | None = None
    dialect: str | None = None
    informant: str | None = None
    change_type: str | None = None

    @field_validator("texts", "choices", mode="before")
    @classmethod
    def _listed(cls, names: object) -> object:
        return [names] if isinstance(names, str) else names


class AskingTable(TomlTable):
    """The keys of `PromptDefaults`, as a benchmark file has them."""

    prompt: str | None = None
    answer_tag: str | None = None
    hypothesis: str | None = None
    names: dict[str, str] = Field(default_factory=dict)
    untranslated: tuple[str, ...] = ()


class Join(TomlTable):
    """A further file, which gives each row of a table one more cell."""

    file: Path
    role: Literal["reference", "source_id"] = "reference"
    column: str | None = None
    """Its column in a table with the same ids. Without one, the file has a line for each row."""


class Part(TomlTable):
    """One file of a benchmark, or the rows of it that `where` selects."""

    file: Path
    dialect: str | None = None
    where: dict[str, str | tuple[str, ...]] = Field(default_factory=dict)
    columns: Columns = Columns()
    encoding: str | None = None
    sheet: str | None = None
    quotes: Quotes | None = None
    join: tuple[Join, ...] = ()

    def table(self, expected: Collection[str], *, plain: bool = False) -> TextTable:
        """Return the whole table. `expected` are column names, which help to find its header.

        With `plain`, a .txt file may be sentences, one on each line.
        """
        options = self.model_dump(include={"encoding", "sheet", "quotes"})
        table = plain_table(self.file, expected, self.encoding) if plain else None
        table = table or read_table(self.file, expected, **options)
        for join in self.join:
            table = joined(table, join.role, join.file, join.column, self.encoding)
        return table

    def tables(self, expected: Collection[str], *, plain: bool) -> list[TextTable]:
        """Return the tables whose rows are read as one. Only a built-in benchmark has several."""
        return [self.table(expected, plain=plain)]

    def with_files(self, path_for: Callable[[Path], Path]) -> Self:
        """Return this part with another path for each of its files."""
        join = tuple(j.model_copy(update={"file": path_for(j.file)}) for j in self.join)
        return self.model_copy(update={"file": path_for(self.file), "join": join})


class FramePart(Part):
    """A data frame in place of a file, whose `file` is only its name."""

    frame: Any = Field(exclude=True)

    def table(self, expected: Collection[str], *, plain: bool = False) -> TextTable:
        return frame_table(str(self.file), self.frame, expected)


class Tables(TomlTable):
    """A table of standard examples, and tables of their variants."""

    standard: Part
    variants: tuple[Part, ...] = ()


class Layout(Tables):
    """The contents of a benchmark file."""

    reviewed: ClassVar[bool] = False
    """Whether its own notes describe its few odd rows, so that results need not point to them."""

    format: Literal[1, 2] = 1
    name: str = Field(min_length=1)
    task: Kind | None = None
    language: str | None = None
    notes: tuple[str, ...] = ()
    dialect_columns: tuple[str, ...] = ()
    """Columns of the standard file that each hold one dialect's rewrite of the first text."""
    pair_by: PairBy | None = None
    columns: Columns = Columns()
    labelled: bool | None = True
    """False for items without gold answers. With None, the standard table shows which."""
    labels: tuple[str, ...] | None = Field(default=None, min_length=2)
    label_names: dict[str, str] = Field(default_factory=dict)
    dialect_names: dict[str, str] = Field(default_factory=dict)
    skip_bad_rows: bool = False
    accept: tuple[str, ...] = ()
    """The checks whose doubts the user has looked into."""
    gold: GoldForm | None = None
    """How a choice task's label column names the right option."""
    match: Match | None = None
    decimal: DecimalMark | None = None
    metric: MetricName | None = None
    languages: tuple[str, str] | None = None
    asking: AskingTable = AskingTable()
    simulation: Simulation | None = None
    """Format 2 adds it, so that no older release takes simulated variants for real ones."""

    @property
    def kind(self) -> type[Task]:
        """The kind of task that the file names, or that its other keys imply."""
        has_options = self.columns.choices or self.standard.columns.choices
        default = next(iter(KINDS.values()))
        has_references = any(each.role == "reference" for each in self.standard.join)
        implied = (
            kind
            for kind in reversed(KINDS.values())
            if (kind.has_options and has_options)
            or (kind.writes_text and has_references)
            or any(getattr(self, key) for key in kind.own_keys if key not in default.own_keys)
        )
        return KINDS[self.task] if self.task else next(implied, default)

    @model_validator(mode="after")
    def _keys_fit_the_task(self) -> Self:
        own = self.kind
        for name, kind in KINDS.items():
            given = [key for key in kind.own_keys if getattr(self, key) and key not in own.own_keys]
            given += ["choices"] if kind.has_options and self.columns.choices else []
            if given and kind is not own:
                raise ValueError(
                    f'{given[0]} is for task = "{name}", and this task is "{own.kind}"'
                )
        if self.dialect_columns and not own.variants_keep_gold:
            raise ValueError(
                "a dialect column has no tags of its own, so give it as a variant file"
            )
        if self.labelled is False and self.columns.label:
            raise ValueError("a benchmark without labels cannot name a label column")
        return self

    def in_folder(self, folder: Path) -> Self:
        """Return this layout with its relative paths starting from `folder`."""
        first, *rest = (
            part.with_files(lambda file: folder / file.expanduser())
            for part in (self.standard, *self.variants)
        )
        return self.model_copy(update={"standard": first, "variants": tuple(rest)})


def read_layout(path: Path) -> Layout:
    """Return a benchmark file's layout. Its relative paths start from the file's own folder."""
    return read_record(Layout, path, newest_format=2, name=path.stem).in_folder(path.parent)
