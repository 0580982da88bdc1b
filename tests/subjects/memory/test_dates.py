from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from hypnod_daemon.subjects.memory.recall.dates import find_periods

AUCKLAND = ZoneInfo("Pacific/Auckland")
# A Wednesday, 00:20 in Auckland, where the clocks went back on the Sunday before.
NOW = int(datetime(2024, 4, 9, 12, 20, tzinfo=UTC).timestamp() * 1e6)


def periods(query):
    def shown(moment):
        return (
            datetime.fromtimestamp(moment / 1e6, AUCKLAND).isoformat()[:16].removesuffix("T00:00")
        )

    return sorted(f"{shown(a)} {shown(b)}" for a, b in find_periods(query, NOW, AUCKLAND)[0])


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("what broke today?", ["2024-04-10 2024-04-11"]),
        ("Yesterday's deploy", ["2024-04-09 2024-04-10"]),
        ("last week", ["2024-04-01 2024-04-08"]),
        ("last month", ["2024-03-01 2024-04-01"]),
        ("in the past two weeks", ["2024-03-27 2024-04-11"]),
        ("last 3 days", ["2024-04-07 2024-04-11"]),
        ("3 days ago", ["2024-04-07 2024-04-08"]),
        ("last Wednesday", ["2024-04-03 2024-04-04"]),
        ("on Monday", ["2024-04-08 2024-04-09"]),
        ("last May", ["2023-05-01 2023-06-01"]),
        ("on 8 May, 2023", ["2023-05-08 2023-05-09"]),
        ("Sept. 3rd 2021 or 2022-02-28", ["2021-09-03 2021-09-04", "2022-02-28 2022-03-01"]),
        ("the last week of December 2022", ["2022-12-01 2023-01-01"]),
        ("in 2020", ["2020-01-01 2021-01-01"]),
        ("3/4/2020", ["2020-03-04 2020-03-05", "2020-04-03 2020-04-04"]),
        ("may I open port 2048 for PAY-2023-05-08 in v1.2.3?", []),
        ("2023-13-45", []),
    ],
)
def test_periods(query, expected):
    assert periods(query) == expected


def test_a_month_without_a_year_is_any_recent_one():
    assert {"2023-06-01 2023-07-01", "2019-06-01 2019-07-01"} < set(periods("camping in June"))
