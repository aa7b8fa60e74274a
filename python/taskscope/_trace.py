"""A trace, as the program `taskscope` analyses it."""

import json
import os
import subprocess
from pathlib import Path
from typing import TYPE_CHECKING, Any, Dict, Iterator, List, Mapping, Optional, Sequence, Union

from ._installation import Error, program

if TYPE_CHECKING:
    from pandas import DataFrame

# Every kind of launcher that `summary` would take for a sign that its other ranks run it too.
_RANK_VARIABLES = ("OMPI_COMM_WORLD_RANK", "PALS_APID", "SLURM_STEP_ID", "PMI_RANK", "PMI_ID")


class Trace:
    """Made by `taskscope.open`. `summary` is that of `taskscope summary --json`, and `tables` has those of `sql`."""

    def __init__(self, path: Path, selection: Sequence[str]) -> None:
        self.path = path
        self._selection = list(selection)
        self.summary: Dict[str, Any] = self._ask("summary")
        self.tables: Mapping[str, "DataFrame"] = _Tables(self)

    def __repr__(self) -> str:
        return f"<taskscope.Trace {self.path}: {self.summary['verdict']}>"

    def frame(self, field: str) -> "DataFrame":
        """A list of the summary, such as "kernels", "findings" or "communication.ranks"; or an object, as one row."""
        from ._frames import from_records

        value: Any = self.summary
        for name in field.split("."):
            if value is not None and (not isinstance(value, dict) or name not in value):
                raise KeyError(field)
            value = None if value is None else value[name]
        if value is None:
            raise Error(f"this trace cannot tell {field}")
        rows = value if isinstance(value, list) else [value]
        return from_records([row if isinstance(row, dict) else {name: row} for row in rows])

    def sql(self, query: str) -> "DataFrame":
        from ._frames import from_rows

        answer = self._ask("sql", query)
        return from_rows(answer["columns"], answer["rows"])

    def _ask(self, command: str, *arguments: str) -> Any:
        done = subprocess.run(
            [str(program()), command, "--json", *self._selection, "--", str(self.path), *arguments],
            env={name: value for name, value in os.environ.items() if name not in _RANK_VARIABLES},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        if done.returncode != 0:
            raise Error(done.stderr.decode(errors="replace").strip() or f"taskscope ended with {done.returncode}")
        return json.loads(done.stdout)


class _Tables(Mapping[str, "DataFrame"]):
    """Each is loaded when it is first asked for."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._known: Optional[List[str]] = None
        self._loaded: Dict[str, "DataFrame"] = {}

    def _names(self) -> List[str]:
        if self._known is None:
            self._known = [row[0] for row in self._trace._ask("sql", ".tables")["rows"]]
        return self._known

    def __getitem__(self, name: str) -> "DataFrame":
        if name not in self:
            raise KeyError(f"there is no table {name!r}, only {', '.join(self)}")
        if name not in self._loaded:
            self._loaded[name] = self._trace.sql(f'SELECT * FROM "{name}"')
        return self._loaded[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names()

    def __iter__(self) -> Iterator[str]:
        return iter(self._names())

    def __len__(self) -> int:
        return len(self._names())

    def __repr__(self) -> str:
        return f"<tables: {', '.join(self)}>"


def open(
    path: Union[str, "os.PathLike[str]"],
    *,
    process: Union[int, str, None] = None,
    phase: Optional[int] = None,
    region: Optional[str] = None,
    start: Optional[str] = None,
    end: Optional[str] = None,
) -> Trace:
    """Analyses a trace in any format that taskscope reads.

    The keywords choose a part, as --process, --phase, --region, --from and --to do: `start="10ms"`.
    """
    options = {"process": process, "phase": phase, "region": region, "from": start, "to": end}
    return Trace(Path(path).absolute(), [f"--{name}={value}" for name, value in options.items() if value is not None])
