from tests.subjects.facts.telling import BERLIN, fact, say, standing
from tests.support import eventually, files_holding


def test_each_machine_draws_its_own_facts_and_they_follow_the_shared_memories(team):
    a, b = team.join(), team.join()
    say(a, BERLIN)
    new = say(a, "I live in Zanzibar.", 10)
    a.consolidate()
    team.settle()
    assert standing(b) == []
    b.consolidate()
    assert list(b.facts.list(history=True)) == list(a.facts.list(history=True))
    for change, expected in (
        (lambda: a.forget(new.id), BERLIN),
        (lambda: a.memories.restore(new.id), new.text),
        (lambda: a.memories.revise(new.id, "I live in Timbuktu."), "I live in Timbuktu."),
        (lambda: a.memories.erase(new.id), BERLIN),
    ):
        change()
        team.settle()
        assert standing(a) == standing(b) == [expected]
    for word in ("zanzibar", "timbuktu"):
        eventually(lambda word=word: not files_holding(team.daemons[1].home, word), 20)
    a.facts.reject(fact(a, BERLIN).id)
    team.settle()
    assert standing(b) == [BERLIN]
