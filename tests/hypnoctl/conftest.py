import pytest

from tests.support import run


@pytest.fixture
def ctl(daemon, h):
    def call(*arguments, status=0, **options):
        env = {"HYPNOD_HOME": daemon.home, "HYPNOD_NAMESPACE": h.namespace}
        result = run("hypnoctl", *arguments, env=env, **options)
        assert result.returncode == status, result.stderr
        return result.stderr if status else result.stdout

    return call
