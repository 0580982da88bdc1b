import json
import subprocess
import sys
from datetime import UTC, datetime

import pytest

import hypnod
from tests.support import files_holding, live, run


def missing(module, folder="/builds/1/app", line=3):
    return (
        f'Traceback (most recent call last):\n  File "{folder}/main.py", line {line}, in <module>\n'
        f"    import {module}\nModuleNotFoundError: No module named '{module}'"
    )


def test_a_fix_is_exact_for_its_own_error_and_close_for_a_sibling(h):
    h.lessons.record_success(missing("yaml"), "pip install pyyaml")
    h.lessons.record_success(missing("redis"), "pip install redis")

    first, second = h.lessons.suggest(missing("yaml", "/srv/other", 90))
    assert (first.fix, first.exact, first.avoid) == ("pip install pyyaml", True, False)
    assert (second.fix, second.exact) == ("pip install redis", False)
    assert first.confidence > second.confidence > 0
    assert not any(each.exact for each in h.lessons.suggest(missing("numpy")))
    assert h.lessons.suggest("fatal: refusing to merge unrelated histories") == []


def test_every_fix_keeps_its_record_and_the_best_comes_first(h):
    error = missing("yaml")
    h.lessons.record_failure(error, attempted_fix="pip install yaml")
    h.lessons.record_success(error, "vendor it")
    h.lessons.record_failure(error, attempted_fix="vendor it")
    h.lessons.record_success(error, "pip install pyyaml")
    h.lessons.record_success(error, " pip  install pyyaml\n")

    assert [(s.fix, s.successes, s.failures, s.avoid) for s in h.lessons.suggest(error)] == [
        ("pip install pyyaml", 2, 0, False),
        ("vendor it", 1, 1, False),
        ("pip install yaml", 0, 1, True),
    ]


def test_a_lesson_keeps_its_sightings_type_and_context(h):
    early = datetime(2020, 1, 1, tzinfo=UTC)
    h.lessons.record_failure(missing("yaml"), context={"try": 1})
    lesson = h.lessons.record_failure(missing("yaml", line=9), at=early)
    assert (lesson.frequency, lesson.first_seen, lesson.context) == (2, early, {"try": 1})
    assert lesson.error == "ModuleNotFoundError: No module named 'yaml'"
    assert lesson.error_type == "ModuleNotFoundError"
    assert h.lessons.get(lesson.id) == h.lessons.get(error=missing("yaml")) == lesson
    assert h.lessons.record_failure(missing("yaml"), error_type="deps").error_type == "deps"
    assert [each.id for each in h.lessons.list(error_type="deps")] == [lesson.id]
    assert h.status().records["lessons"] == 1


def test_a_repeated_request_counts_once(h):
    first = h.lessons.record_failure(missing("yaml"), "reboot", request_id="once")
    assert h.lessons.record_failure(missing("yaml"), "reboot", request_id="once") == first


def test_an_error_in_the_middle_of_a_long_log(h):
    noise = "".join(f"12:00:{n % 60:02} INFO built module_{n}, 0 errors\n" for n in range(14_000))
    h.lessons.record_success(missing("yaml"), "pip install pyyaml")
    log = f"{noise}{missing('yaml', '/ci')}\n{noise}make: *** [Makefile:3: all] Error 1"
    assert len(log) > 2**20
    assert h.lessons.suggest(log)[0].exact


def test_reflection(h):
    for _ in range(12):
        h.lessons.record_failure(missing("yaml"), attempted_fix="reboot")
    for _ in range(3):
        h.lessons.record_failure(missing("redis"))
    h.lessons.record_success(missing("redis"), "pip install redis")
    h.lessons.record_failure("KeyError: 'rare'")

    found = h.lessons.reflect()
    assert [(r.frequency, r.confidence, r.change_approach) for r in found.recurring] == [
        (12, 0.9, True),
        (3, 0.3, False),
    ]
    assert "another approach" in found.recurring[0].advice
    assert "pip install redis" in found.recurring[1].advice
    assert (found.failure_rate, found.high_failure_rate) == (16 / 17, True)
    imports = found.error_types[0]
    assert (imports.worked, imports.avoid) == (["pip install redis"], ["reboot"])
    assert h.lessons.reflect(limit=1).omitted == 1


REPORTER = """
import sys, hypnod
h = hypnod.Client("crowd", home=sys.argv[1])
for n in range(25):
    h.lessons.record_failure(f"/tmp/{n}/run.sh: line {n}: jq: command not found", "retry")
"""


def test_eight_processes_are_counted_exactly_and_a_restart_changes_nothing(start):
    daemon = start()
    crowd = [subprocess.Popen([sys.executable, "-c", REPORTER, daemon.home]) for _ in range(8)]
    assert [each.wait() for each in crowd] == [0] * 8
    h = daemon.client("crowd")
    before = h.lessons.reflect()
    (recurring,) = before.recurring
    assert recurring.frequency == recurring.lesson.fixes[0].failures == 200
    daemon.kill()
    daemon.start()
    assert h.lessons.reflect() == before


def test_sleep_prunes_only_what_was_never_fixed_and_can_undo_it(start):
    daemon = start()
    h = daemon.client()
    hopeless = h.lessons.record_failure(missing("yaml"))
    h.lessons.record_success("KeyError: 'token'", "log in first")
    live(daemon, h, 29)
    assert "lesson pruned" not in h.consolidate().counts
    live(daemon, h, 1)
    report = h.consolidate()
    assert report.counts == {"lesson pruned": 1}
    assert h.lessons.get(hopeless.id) is None
    assert h.lessons.suggest("KeyError: 'token'")

    h.admin.undo_sleep(report.id)
    assert h.lessons.get(hopeless.id) == hopeless


def test_lessons_become_concepts(h):
    h.lessons.record_success(missing("yaml"), "pip install pyyaml")
    h.lessons.record_success(missing("redis"), "pip install redis")
    report = h.consolidate()
    (fixes,) = h.graph.relations("pip install pyyaml")
    assert (fixes.type, fixes.derived) == ("fixes", True)
    assert h.graph.get(fixes.target).type == "error"
    assert len(list(h.graph.relations(type="similar_to"))) == 1
    assert h.consolidate().counts == {}
    h.admin.undo_sleep(report.id)
    assert not list(h.graph.relations(type="similar_to"))


def test_secrets_and_deleted_lessons_leave_the_disk(start):
    daemon = start()
    h = daemon.client()
    lesson = h.lessons.record_success(
        "fatal: no zebracorn at postgres://a:hunter22@db", "quaggafix"
    )
    h.lessons.record_success(lesson.error, "okapifix")
    assert files_holding(daemon.home, "hunter22") == []
    assert h.lessons.delete(lesson.id, fix="okapifix")
    assert files_holding(daemon.home, "okapifix") == []
    assert h.lessons.delete(lesson.id) and not h.lessons.delete(lesson.id)
    assert files_holding(daemon.home, "zebracorn") == files_holding(daemon.home, "quaggafix") == []


def test_bounds(start):
    h = start({"lessons": {"max_lessons": 1, "max_fixes": 2}}).client()
    h.lessons.record_success("KeyError: 'a'", "works")
    h.lessons.record_failure("KeyError: 'a'", "first guess")
    lesson = h.lessons.record_failure("KeyError: 'a'", "second guess")
    assert [fix.text for fix in lesson.fixes] == ["works", "second guess"]
    with pytest.raises(hypnod.ResourceExhausted, match="max_lessons"):
        h.lessons.record_failure("KeyError: 'b'")


@pytest.mark.parametrize(
    ("error", "fix", "cause"),
    [
        ("", "x", "empty"),
        (" \x1b[0m\n", "x", "empty"),
        ("x", " ", "empty"),
        (9 * 2**20, "x", "8 MiB"),
    ],
)
def test_bad_input(h, error, fix, cause):
    with pytest.raises(hypnod.InvalidArgument, match=cause):
        h.lessons.record_success("x" * error if isinstance(error, int) else error, fix)


def test_piping_a_failed_build(daemon, h):
    def ctl(*words, output):
        arguments = ("--home", daemon.home, "-n", h.namespace, "lessons", *words)
        result = run("hypnoctl", *arguments, input=output)
        assert result.returncode == 0, result.stderr
        return result.stdout.decode()

    build = b"caf\xe9\r\n\x1b[31m" + missing("yaml").encode()
    assert "No fix is known" in ctl("suggest", output=build)
    ctl("failed", "--tried", "reboot", output=build)
    ctl("fixed", "--by", "pip install pyyaml", output=missing("yaml").encode("utf-16"))
    shown = ctl("suggest", output=build)
    assert "Try: pip install pyyaml  (worked 1 of 1)" in shown and "Avoid: reboot" in shown
    assert "A similar one" in ctl("suggest", output=missing("redis").encode())
    assert json.loads(ctl("suggest", "--json", output=build))[0]["exact"]
    assert "Worked: pip install pyyaml" in ctl("reflect", output=b"")
