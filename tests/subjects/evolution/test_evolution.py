import random
from datetime import timedelta

import pytest

import hypnod
from hypnod_daemon.subjects.evolution import detectors
from hypnod_daemon.subjects.evolution.kinds import DETECTED
from hypnod_daemon.subjects.evolution.settings import EvolutionSettings
from hypnod_daemon.subjects.sessions.rows import Session
from hypnod_daemon.subjects.sessions.work import AGENTS, Entry
from tests.support import NO_MODEL

WORDY = "We delve into the logs and then delve into the code, which takes a good while."
PLAIN = "The logs show a timeout in the payment call, and the code has no retry for it."


def play(h, number):
    """The second model is worse, wordier and dearer, and gets worse still."""
    is_good = number % 2 == 0
    with h.sessions.start(model="good" if is_good else "poor", domain="backend") as s:
        s.update(
            tools=["grep", "pytest"],
            agents=["planner", "reviewer"] if is_good else [],
            errors=[("KeyError: 'tax'", "set the rate")] if number % 10 == 0 else [],
            completed=["a task"],
            output_tokens=1000 if is_good else 4000,
        )
        s.observe("Notes", PLAIN if is_good else WORDY)
        s.end(
            compliance=(92 if is_good else 70 if number < 25 else 50) + number % 3,
            tests_passing=is_good,
        )


def by_kind(h):
    return {
        p.kind: p for status in ("pending", "approved") for p in h.proposals.list(status=status)
    }


@pytest.fixture(scope="module")
def played():
    with hypnod.testing.Daemon(NO_MODEL) as daemon:
        for number in range(40):
            play(daemon.client(), number)
        daemon.advance(timedelta(seconds=1))
        yield daemon


def test_forty_sessions_teach_all_seven_things(played):
    h = played.client()
    found = by_kind(h)
    assert set(found) == set(DETECTED)
    applied = {kind for kind, proposal in found.items() if proposal.status == "approved"}
    assert applied == {"model_recommendation", "model_pattern_ban"}
    assert found["new_convention"].confidence == 0.6 and found["new_convention"].draft is None
    assert "grep and pytest" in found["compound_workflow"].draft.text
    assert h.evolution.run().filed == 0

    insights = h.evolution.reports().insights
    assert len(insights.splitlines()) < 40
    for line in (
        "Use good for backend tasks.",
        "Fix: set the rate",
        "poor: Avoid",
        "approved by hypnod",
    ):
        assert line in insights


def test_the_figures(played):
    analytics = played.client().analytics
    good, poor = analytics.models()
    assert (good.model, good.sessions, good.pass_rate, poor.efficiency) == ("good", 20, 1, 0.25)
    assert good.score == pytest.approx(0.35 * good.compliance + 30 + 15 + 0 + 0.1 * 10)
    assert analytics.recommend("backend").confidence == 1 and analytics.recommend("other") is None
    health = analytics.health()
    assert (health.success, health.non_recurrence, health.recording) == (50, 100, 10)
    weighted = 0.3 * 50 + 0.25 * health.compliance + 0.15 * (100 + health.consistency + 10)
    assert health.overall == pytest.approx(weighted) and len(health.advice) == 2


def test_a_ban_takes_effect_and_revert_takes_it_back(played):
    h = played.client()
    ban = by_kind(h)["model_pattern_ban"]
    assert 'Use "look at"' in h.sessions.start(model="poor").context
    assert h.sessions.start(model="good").context == ""
    h.proposals.revert(ban.id)
    h.evolution.run()
    assert h.sessions.start(model="poor").context == ""
    assert [rule.kind for rule in h.evolution.rules()] == ["recommendation"]
    h.proposals.approve(ban.id, project=played.home)


def test_feedback_moves_confidence_and_outlasts_the_next_look(start):
    daemon = start()
    h = daemon.client()

    def confidence_after(feedback=None, text=PLAIN):
        with h.sessions.start(model="m") as s:
            s.observe("Notes", text)
            s.end(feedback=feedback)
        daemon.advance(timedelta(seconds=1))
        ban = by_kind(h).get("model_pattern_ban")
        return ban and round(100 * ban.confidence)

    assert [confidence_after(text=WORDY) for _ in range(3)] == [None] * 3
    daemon.restart()
    assert [confidence_after(), confidence_after()] == [None, 8 * 6 + 5 * 3]
    assert confidence_after("negative") == 78 and by_kind(h)["model_pattern_ban"].draft
    assert [confidence_after("positive") for _ in range(12)] == [*range(73, 20, -5), None]
    assert h.evolution.run().filed == 0


def test_a_newer_recommendation_reverts_to_the_older(start):
    h = start({"evolution": {"sessions": 20}}).client()
    for leader in "ab":
        for number in range(20):
            model = "ab"[number % 2]
            h.sessions.start(model=model, domain="d").end(
                compliance=(90 if model == leader else 50) + number % 3
            )
    h.evolution.run()
    assert [rule.model for rule in h.evolution.rules()] == ["b"]
    (newer,) = (each for each in h.proposals.list(status="approved") if each.model == "b")
    h.proposals.revert(newer.id)
    assert [rule.model for rule in h.evolution.rules()] == ["a"]


def test_a_displaced_recommendation_can_return(start):
    h = start({"evolution": {"sessions": 10, "apply_from": 0.5}}).client()
    for leader in "aba":
        for model in "ab" * 5:
            h.sessions.start(model=model, domain="d").end(compliance=90 if model == leader else 50)
        h.evolution.run()
        assert [rule.model for rule in h.evolution.rules()] == [leader]


def test_chance_alone_seldom_says_anything_about_a_model():
    blank = Session(*[None] * len(Session._fields))

    def says_something(seed):
        pick = random.Random(seed)
        sessions = [
            blank._replace(
                id=str(n),
                model="ab"[n % 2],
                domain=pick.choice("xy"),
                complexity="",
                compliance=min(pick.gauss(70, 15), 100),
                tasks=pick.randint(1, 3),
                output_tokens=pick.randint(1000, 4000),
            )
            for n in range(40)
        ]
        work = {
            each.id: [Entry(AGENTS, name) for name in pick.sample("pqr", 2)] for each in sessions
        }
        looks = (detectors.History(sessions[:end], work, [], {}) for end in range(5, 41, 5))
        found = (group for look in looks for group in detectors.detect(look, EvolutionSettings()))
        return any(each.model for group in found for each in group)

    assert sum(map(says_something, range(300))) <= 15


def test_a_draft_is_written_inside_the_project_and_over_nothing(h, tmp_path):
    id = h.evolution.propose_draft("rule", "../Use cents", "# Use cents\n")
    assert h.evolution.propose_draft("rule", "../Use cents", "# Use cents\n") == id
    project, elsewhere = tmp_path / "project", tmp_path / "elsewhere"
    project.mkdir(), elsewhere.mkdir()
    (project / ".hypnod").symlink_to(elsewhere)
    with pytest.raises(hypnod.FailedPrecondition, match="inside"):
        h.proposals.approve(id, project=project)

    (project / ".hypnod").unlink()
    file = project / ".hypnod" / "rules" / "use-cents.md"
    file.parent.mkdir(parents=True)
    file.write_text("Mine")
    with pytest.raises(hypnod.Conflict, match="exists"):
        h.proposals.approve(id, project=project)
    assert (file.read_text(), h.proposals.get(id).status) == ("Mine", "pending")
    h.proposals.approve(id, project=project, overwrite=True)
    assert file.read_text() == "# Use cents\n"
