"""Which days a calendar schedule runs on."""

from calendar import monthrange
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal, Protocol

from nightdesk.schedules.words import MONTHS, NTH, WEEKDAYS, listed, ordinal, weekday_names

LAST = -1
# The rarest real rule, 29 February on one given weekday, can be 40 years apart.
_HORIZON_DAYS = 41 * 366

Period = Literal["day", "week", "month"]


class Days(Protocol):
    def starting(self, first: date) -> Iterator[date]: ...

    def describe(self) -> str: ...


@dataclass(frozen=True)
class Stride:
    """Only every nth day, week or month, counted from `origin`."""

    period: Period
    every: int
    origin: date

    def includes(self, day: date) -> bool:
        return (self._number(day) - self._number(self.origin)) % self.every == 0

    def _number(self, day: date) -> int:
        if self.period == "month":
            return day.year * 12 + day.month
        return (day.toordinal() - 1) // (7 if self.period == "week" else 1)


@dataclass(frozen=True)
class DayRule:
    """An empty set restricts nothing. Weekdays count from Monday as 0."""

    months: frozenset[int] = frozenset()
    monthdays: frozenset[int] = frozenset()
    weekdays: frozenset[int] = frozenset()
    nth_weekdays: frozenset[tuple[int, int]] = frozenset()
    either: bool = False
    """Cron's rule for two restricted day fields: one match is enough."""
    stride: Stride | None = None

    def starting(self, first: date) -> Iterator[date]:
        day, misses = first, 0
        while misses < _HORIZON_DAYS and day.year < date.max.year:
            if self._matches(day):
                misses = 0
                yield day
            step = 1
            if self.months and day.month not in self.months:
                step += monthrange(day.year, day.month)[1] - day.day  # skip the rest of this month
            day += timedelta(days=step)
            misses += step

    def _matches(self, day: date) -> bool:
        if (self.months and day.month not in self.months) or (self.stride and not self.stride.includes(day)):
            return False
        days_left = monthrange(day.year, day.month)[1] - day.day
        by_date = not self.monthdays or day.day in self.monthdays or (LAST in self.monthdays and not days_left)
        by_weekday = (
            not (self.weekdays or self.nth_weekdays)
            or day.weekday() in self.weekdays
            or ((day.day + 6) // 7, day.weekday()) in self.nth_weekdays
            or (days_left < 7 and (LAST, day.weekday()) in self.nth_weekdays)
        )
        return (by_date or by_weekday) if self.either else (by_date and by_weekday)

    def describe(self) -> str:
        months = listed([MONTHS[month - 1] for month in sorted(self.months)]) if self.months else ""
        of_month = f"of {months or ('the month' if self.stride else 'every month')}"
        monthdays = sorted(self.monthdays, key=lambda day: (day == LAST, day))
        dates = ["last day" if day == LAST else ordinal(day) for day in monthdays]
        nths = [f"{NTH[nth]} {WEEKDAYS[weekday]}" for nth, weekday in sorted(self.nth_weekdays)]
        by_weekday = [f"every {weekday_names(self.weekdays)}"] if self.weekdays else []
        if by_weekday and months:
            by_weekday[0] += f" in {months}"
        if nths:
            by_weekday.append(f"on the {listed(nths)} {of_month}")
        if not dates:
            words = " and ".join(by_weekday) or "every day" + (f" in {months}" if months else "")
        elif not by_weekday or self.either:
            words = " and ".join([f"on the {listed(dates)} {of_month}", *by_weekday])
        else:
            words = f"{' and '.join(by_weekday)} that is the {listed(dates).replace(' and ', ' or ')}"
        if self.stride is None:
            return words
        stride = f"every {self.stride.every} {self.stride.period}s"
        return stride if words == "every day" else f"{stride} {words.replace('every ', 'on ', 1)}"
