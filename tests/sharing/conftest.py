from contextlib import contextmanager

import pytest

from tests.postgres import PASSWORD, Postgres, programs
from tests.support import eventually


@pytest.fixture(scope="session")
def postgres():
    if not programs():
        pytest.skip("PostgreSQL is not installed; .ci/run installs it")
    with Postgres() as server:
        yield server


class Team:
    """Daemons that share the namespace `team` through a database of their own."""

    def __init__(self, url, start):
        self.url, self._start, self.daemons = url, start, []

    def join(self, config=None, **postgres):
        # The slow poll is out of reach, so that it cannot make up for a wake-up that is missing.
        usual = {"namespaces": ["team"], "poll_seconds": 0.05, "slow_poll_seconds": 3600}
        settings = {"postgres": usual | postgres} | (config or {})
        self.daemons.append(self._start(settings, env={"HYPNOD_POSTGRES_URL": self.url}))
        return self.daemons[-1].client("team")

    def share(self, daemon, *namespaces):
        daemon.config["postgres"]["namespaces"] = list(namespaces)
        daemon.restart()

    @contextmanager
    def cut_off(self, daemon):
        """It is left stopped."""
        daemon.env["HYPNOD_POSTGRES_URL"] = f"{self.url}_absent"
        daemon.restart()
        yield
        daemon.stop()
        daemon.env["HYPNOD_POSTGRES_URL"] = self.url

    def settle(self):
        clients = [daemon.client() for daemon in self.daemons if daemon.running]

        def is_quiet():
            before = [h.admin.ping() for h in clients]
            are_in_step = all(h.sync.status().in_step for h in clients * 2)
            return are_in_step and before == [h.admin.ping() for h in clients]

        eventually(is_quiet)

    def verify(self):
        self.settle()
        results = [daemon.client("team").sync.verify() for daemon in self.daemons]
        assert [(each.pending, each.differences) for each in results] == [(0, [])] * len(results)
        return [each.agreed for each in results]


@pytest.fixture
def team(postgres, start):
    yield (made := Team(postgres.new_database(), start))
    for daemon in made.daemons:
        assert "unexpected error" not in daemon.log
        assert PASSWORD not in daemon.log
