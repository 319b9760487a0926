"""From a row of the database to the record that has the same fields, in the same order."""

from datetime import tzinfo
from typing import TypeVar

import msgspec

from nightdesk.schedules.zones import to_datetime
from nightdesk.store.database import Row
from nightdesk.system.clock import local_zone

Record = TypeVar("Record", bound=msgspec.Struct)


def records(shape: type[Record], rows: list[Row]) -> list[Record]:
    zone = local_zone()
    return msgspec.convert([_named(shape.__struct_fields__, row, zone) for row in rows], list[shape], strict=False)  # type: ignore[valid-type]


def _named(names: tuple[str, ...], row: Row, zone: tzinfo) -> dict[str, object]:
    return {
        name: to_datetime(value, zone) if value is not None and name.endswith(("_at", "_until")) else value
        for name, value in zip(names, row, strict=True)
    }
