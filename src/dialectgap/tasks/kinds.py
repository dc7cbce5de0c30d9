"""The kinds of task. A new one is a module beside this, and an entry in `_IN_TABLES`."""

from functools import reduce
from operator import or_
from typing import Annotated

from pydantic import GetPydanticSchema

from dialectgap.tasks.answer import AnswerTask
from dialectgap.tasks.choice import ChoiceTask
from dialectgap.tasks.imported import ImportedTask
from dialectgap.tasks.label import LabelTask
from dialectgap.tasks.retrieval import RetrievalTask
from dialectgap.tasks.spans import SpanTask
from dialectgap.tasks.task import Task
from dialectgap.tasks.text import TextTask

_IN_TABLES: tuple[type[Task], ...] = LabelTask, ChoiceTask, AnswerTask, SpanTask, TextTask
_ALL: tuple[type[Task], ...] = (*_IN_TABLES, ImportedTask, RetrievalTask)

KINDS = {kind.kind: kind for kind in _IN_TABLES}
"""What `--task` can name. The first is the default."""

NEWEST_RUN_FORMAT = max(kind.run_format for kind in _ALL)

StoredTask = Annotated[Task, GetPydanticSchema(lambda _, schema_of: schema_of(reduce(or_, _ALL)))]
"""A task in a stored record. Its JSON has no name for the kind, so the fields must tell it."""
