import itertools
import os
from contextlib import ExitStack, chdir
from tempfile import TemporaryDirectory

import pytest
from hypothesis import HealthCheck, settings

from hypnod.testing import Daemon

from .forked import ForkedDaemon
from .support import NO_MODEL

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

for name in [name for name in os.environ if name.startswith("HYPNOD_")]:
    del os.environ[name]
os.environ.pop("CLAUDE_PROJECT_DIR", None)
# So that `setup` and `doctor` never meet the settings of whoever runs the tests.
_SETTINGS = TemporaryDirectory()
for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"):
    os.environ[name] = f"{_SETTINGS.name}/{name.lower()}"
os.environ.update(
    LANGSMITH_TRACING="false", OPENAI_AGENTS_DISABLE_TRACING="1", OTEL_SDK_DISABLED="true"
)


@pytest.fixture(scope="session", autouse=True)
def outside_the_checkout(tmp_path_factory):
    """In a repository, hooks and MCP take its namespace, and leave a note of it in .git."""
    with chdir(tmp_path_factory.mktemp("cwd")):
        yield


@pytest.fixture(scope="session")
def daemon():
    """One daemon with the default model. Tests share it, each in a namespace of its own."""
    with Daemon() as shared:
        shared.client().admin.wait_indexed()
        yield shared
        assert "unexpected error" not in shared.log


@pytest.fixture(scope="session")
def fresh(daemon):
    """Makes a client in a namespace that nothing has used."""
    client, numbers = daemon.client(), itertools.count()
    return lambda: client.scoped(f"test-{next(numbers)}")


@pytest.fixture
def h(fresh):
    return fresh()


@pytest.fixture
def start():
    """Starts a daemon of the test's own, without a model unless its config has a table for one."""
    with ExitStack() as daemons:
        yield lambda config=None, **options: daemons.enter_context(
            ForkedDaemon(NO_MODEL | (config or {}), **options)
        )
