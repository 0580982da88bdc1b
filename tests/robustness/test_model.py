"""The checkers pass on a sound daemon, and each catches a fault that is planted for it."""

from contextlib import closing
from datetime import timedelta

import apsw
import pytest

from tests.support import eventually

from . import checkers
from .scale import sized
from .workload import Workload


def worked(daemon, seed, steps, clients=4):
    workload = Workload(daemon, seed, clients)
    with workload.running():
        eventually(
            lambda: min(model.steps.total() for model in workload.models) * clients >= steps, 600
        )
    return workload


@pytest.mark.parametrize("seed", range(sized(1, 3)))
def test_concurrent_clients_agree_with_their_models(start, seed):
    workload = worked(start(), seed, sized(600, 5000), clients=8)
    for check in checkers.ALL:
        check(workload)


def by_hand(sql):
    def plant(workload):
        workload.daemon.stop()
        with closing(apsw.Connection(str(workload.daemon.home / "hypnod.db"))) as file:
            file.execute(sql).fetchall()
        workload.daemon.start()

    return plant


def apply_twice(workload):
    workload.models[0].h.remember(next(iter(workload.models[0].visible.values())), "message")


def swap_without_comparing(workload):
    model = workload.models[0]
    stale = model.h.data.get("counter")
    model.swap(None)
    written = model.h.data.put(str(int(stale.text()) + 1), id="counter").version
    model.swaps.append(model.swaps[-1]._replace(read=stale.version, written=written))


def drop_an_event(workload):
    del workload.watched["left"][5]


def prune_too_much(workload):
    workload.daemon.config["kinds"] = {"message": {"keep_count": 1}}
    workload.daemon.restart()
    workload.daemon.advance(timedelta(minutes=10))


def block_the_backups(workload):
    (workload.daemon.home / "backups").write_text("in the way")
    workload.daemon.advance(timedelta(days=2))


@pytest.mark.parametrize(
    ("check", "plant"),
    [
        (
            checkers.no_acknowledged_write_is_lost_or_applied_twice,
            by_hand("UPDATE lessons SET frequency = frequency - 1"),
        ),
        (checkers.no_acknowledged_write_is_lost_or_applied_twice, apply_twice),
        (checkers.compare_and_swap_is_linearizable, swap_without_comparing),
        (checkers.watches_have_no_gap_or_repeat, drop_an_event),
        (
            checkers.namespaces_are_sealed,
            by_hand("UPDATE data SET namespace = 'left' WHERE id != 'counter'"),
        ),
        (checkers.indexes_equal_rows, by_hand("UPDATE documents SET terms = x'' WHERE id = 3")),
        (checkers.nothing_failed_silently, block_the_backups),
        (checkers.sleep_leaves_recall_as_good, prune_too_much),
    ],
    ids=lambda each: each.__name__,
)
def test_a_planted_fault_is_caught(start, check, plant):
    workload = worked(start(), 1, 100, clients=2)
    check(workload)
    plant(workload)
    with pytest.raises(AssertionError):
        check(workload)
