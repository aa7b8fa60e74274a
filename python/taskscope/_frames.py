"""From JSON's rows to pandas frames. Only this needs pandas."""

from typing import Any, Dict, List, Sequence

import pandas


def _column(values: List[Any]) -> pandas.Series:
    """Left alone, pandas turns whole numbers into floats wherever one is missing."""
    kinds = {type(value) for value in values}
    if kinds == {int, type(None)} and all(value is None or abs(value) < 2**63 for value in values):
        return pandas.Series(values, dtype="Int64")
    return pandas.Series(values, dtype=None if values else object)


def from_rows(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> pandas.DataFrame:
    # By position, because a join may give two columns one name.
    frame = pandas.DataFrame({index: _column([row[index] for row in rows]) for index in range(len(columns))})
    frame.columns = list(columns)
    return frame


def _flattened(record: Dict[str, Any], prefix: str = "") -> Dict[str, Any]:
    flat: Dict[str, Any] = {}
    for name, value in record.items():
        flat.update(_flattened(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value})
    return flat


def from_records(records: Sequence[Dict[str, Any]]) -> pandas.DataFrame:
    flat = [_flattened(record) for record in records]
    columns = list(dict.fromkeys(name for record in flat for name in record))
    return from_rows(columns, [[record.get(name) for name in columns] for record in flat])
