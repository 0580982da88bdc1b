import json

import click
import pytest

import hypnod
from hypnoctl import ids
from hypnoctl.main import main
from hypnod._runtime.project import Project

UUID = "7c1e52aa-90b4-4d0e-8f3a-5b6d2e4c1f09"


def test_a_session_is_found_by_its_first_eight_characters(ctl, h):
    session = h.sessions.start(UUID, title="Voucher rounding")
    session.add_message("user", "Round vouchers down", author="Ann")
    assert "Ann (user)  Round vouchers down" in ctl("sessions", "messages", UUID[:8])
    assert "Voucher rounding" in ctl("sessions", "list")
    for listing in (["memories", "list"], ["recall", "vouchers"]):
        assert "Voucher rounding  Ann" in ctl(*listing, "--session", UUID[:8])
    assert "There is no" in ctl("sessions", "messages", "7d", status=1)
    ctl("sessions", "delete", UUID[:8])
    assert h.sessions.get(UUID) is None


def test_forget_takes_several_and_hides_none_if_one_is_wrong(ctl, h):
    one, two, dear = (h.remember(text).id for text in ("Red kettle", "Tall fence", "Old map"))
    h.cherish(dear)
    problem = ctl("forget", one[:2], status=1)
    assert f"{one}  Red kettle" in problem
    assert f"{two}  Tall fence" in problem
    assert "no memory 'absent'" in ctl("forget", one, "absent", status=1)
    assert "cherished" in ctl("forget", one, dear, status=1)
    assert not list(h.memories.list(hidden=True))
    forgotten = json.loads(ctl("forget", one[:20], two, one, "--json"))
    assert [(each["id"], each["hidden"]) for each in forgotten] == [
        (one, "forgotten"),
        (two, "forgotten"),
    ]


def test_every_type_of_record_is_found_by_a_prefix_in_its_namespace_alone(h):
    h.planner.add_action("build", effects={"built": True})
    h.evolution.propose_draft("rule", "Tabs", "Use tabs")
    made = {
        ids.FACT: h.facts.add("I live in Porto").id,
        ids.LESSON: h.lessons.record_failure("KeyError: 'port'").id,
        ids.OBSERVATION: h.sessions.start("s").observe("Slow start").id,
        ids.PATTERN: h.patterns.add("Bisect first").id,
        ids.PLAN: h.planner.plan({}, {"built": True}).id,
        ids.PROPOSAL: next(h.proposals.list()).id,
        ids.WORKFLOW: h.workflows.start("Search").id,
        ids.ENTITY: h.graph.add_entity("Acme").id,
        ids.DATUM: h.data.put("bytes").id,
        ids.STYLE_PATTERN: h.style.add("synergy wheel").id,
        ids.SLEEP_CYCLE: h.consolidate().id,
    }
    for kind, id in made.items():
        assert kind.complete(h, id[:20]) == id
        assert h.scoped("elsewhere").admin.find_ids(kind.records[0], id) == []


@pytest.mark.parametrize("given", ["", " ", "%", "_", "'", "😀"])
def test_a_prefix_is_no_pattern(h, given):
    h.remember("The only one")
    with pytest.raises(click.ClickException, match="There is no memory"):
        ids.MEMORY.complete(h, given)


def test_a_name_that_a_person_chose_is_not_taken_for_a_longer_one(h):
    for name in ("run-10", "run-2", "run-20"):
        h.sessions.start(name)
        h.data.put("kept", id=name)
    assert ids.SESSION.complete(h, "run-1") == "run-10"
    assert ids.SESSION.complete(h, "run-2") == "run-2"
    assert ids.DATUM.complete(h, "run-1") == "run-1"
    with pytest.raises(click.ClickException, match="in full:\n  run-10"):
        ids.SESSION_TO_DELETE.complete(h, "run-1")


def test_an_id_from_a_namespace_beside_this_one_says_where_it_is(daemon, h):
    id = h.remember("Use uv").id
    with (
        hypnod.Client(project=Project("shop", (h.namespace,)), home=daemon.home) as shop,
        pytest.raises(click.ClickException, match=f"add -n {h.namespace}"),
    ):
        ids.MEMORY.complete(shop, id[:20])


def test_no_command_takes_only_whole_ids_but_those_that_name_things():
    def whole_only(command, path):
        if isinstance(command, click.Group):
            context = click.Context(command)
            for name in command.list_commands(context):
                yield from whole_only(command.get_command(context, name), [*path, name])
        if any(each.name == "id" and not isinstance(each.type, ids.Id) for each in command.params):
            yield " ".join(path)

    assert set(whole_only(main, [])) == {
        *("data put", "sessions start", "planner add-action", "planner delete-action")
    }
