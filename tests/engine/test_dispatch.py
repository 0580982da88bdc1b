"""What the dispatcher does for every RPC, tried without a process or a socket."""

import asyncio
import re
from pathlib import Path

import pytest

import hypnod_daemon
from hypnod import InvalidArgument
from hypnod._contract.fields import declared
from hypnod.v1 import options_pb2
from hypnod_daemon.app import SLEEP
from hypnod_daemon.frontends import in_process
from tests.support import built, files_holding

SUBJECTS = Path(hypnod_daemon.__file__).with_name("subjects")
SECRET = "ghp_" + "a1B2" * 9
# A cycle is many transactions, and its report is read afresh.
NO_RECEIPT = {"Consolidate", "UndoSleep"}


@pytest.fixture
def engine(tmp_path):
    (tmp_path / "config.toml").write_text('[model]\nname = "none"\n')
    return built(tmp_path)


class Caller:
    """Sends requests by the RPC's name, and keeps each with its reply."""

    def __init__(self, dispatcher):
        self.dispatcher, self.sent = dispatcher, []

    async def __call__(self, rpc, /, **fields):
        request_type = self.dispatcher.methods[rpc].request_type
        request = request_type(request_id=str(len(self.sent)), agent="ann", **fields)
        self.sent.append((rpc, request.SerializeToString(), await self.dispatcher.call(request)))
        return self.sent[-1][2]

    async def again(self, rpc, raw):
        return await self.dispatcher.call(self.dispatcher.methods[rpc].request_type.FromString(raw))


async def write_everything(call, word):
    """Each record is changed again after the write that made it."""
    memory = (await call("Remember", text=f"one {word}", key="k", tags=[word])).memory
    await call("RememberMany", memories=[{"text": f"two {word}", "key": "k"}])
    for rpc in ("Reinforce", "Forget", "Restore", "Cherish"):
        await call(rpc, id=memory.id)
    await call("Revise", id=memory.id, text=f"three {word}", force=True)
    await call("Cherish", id=memory.id, cherished=False)
    fact = (await call("AddFact", text=f"I love {word}", sources=[memory.id])).fact
    await call("CorrectFact", id=fact.id, text=f"I adore {word}")
    for rpc in ("RejectFact", "RestoreFact"):
        await call(rpc, id=fact.id)
    await call("ApplyNotes", additions=[{"section": "Topics", "text": f"note {word}"}])
    await call("PutDatum", datum={"id": "d", "content": b"1", "metadata_json": f'{{"a":"{word}"}}'})
    await call("PutData", data=[{"id": "d", "content": b"2"}, {"id": "e", "text": word}])
    await call("PublishEvent", type="build", payload_json="1")
    await call("RegisterAgent", type=f"type-{len(call.sent)}", metadata_json=f'{{"a":"{word}"}}')
    await call("TerminateAgent")
    await call("PostHint", key="h", value_json=f'"{word}"')

    lesson = (await call("RecordFailure", error="KeyError: 1", attempted_fix=f"try {word}")).lesson
    await call("RecordSuccess", error="KeyError: 1", fix=f"do {word}")
    await call("AddEntities", entities=[{"name": "Ann", "description": word}, {"name": "Annie"}])
    await call("Relate", relations=[{"source": "Ann", "type": "knows", "target": "Bob"}])
    await call("MergeEntities", entity="Annie", into="Ann")
    await call("SplitEntity", entity="Annie")
    await call("RecordExperience", state_json=f'"{word}"', action_json='"go"', decisions=[word])
    await call("ReplayExperiences")
    pattern = (await call("AddPattern", text=f"retry {word}", conditions=[word])).pattern
    await call("UsePattern", id=pattern.id, succeeded=True)
    action = {"id": "build", "description": word, "effects_json": '{"built": true}'}
    await call("AddActions", actions=[action])
    plan = (await call("MakePlan", goal_json='{"built": true}')).plan
    await call("ReportOutcome", plan_id=plan.id, succeeded=False)

    ban = (await call("AddBannedPattern", pattern=f"synergy{len(call.sent)}", hint=word)).pattern
    await call("Audit", text=f"{ban.pattern} {word}", model="m")
    await call("ScoreText", text=f"{ban.pattern} {word}")
    await call("ReportFalsePositive", id=ban.id)
    await call("StartSession", id="s", branch="b", model=f"model-{len(call.sent)}")
    await call("UpdateSession", id="s", work={"files": [word]}, pending={"tasks": [word]})
    await call("AddMessages", session="s", messages=[{"role": "user", "text": word}] * 2)
    await call("Observe", session="s", title=word, text=word, facts=[word])
    await call("RecordStep", session="s", step="prompt", text=word)
    turn = {"id": "t", "role": "user", "text": word, "at": {"seconds": 1_700_000_000}}
    await call("ImportTranscript", session="past", turns=[turn])
    await call("RecordPermanent", kind="decision", title="Use it", reasoning=word)
    await call("UpdateBranch", name="b", phase=word, plan=word)
    await call("PromoteSession", session="s")
    await call("MergeBranch", name="b")
    await call("EndSession", id="s")
    workflow = (await call("StartWorkflow", feature=word)).workflow
    await call("AdvanceWorkflow", id=workflow.id, notes=word)
    await call("AbandonWorkflow", id=workflow.id, notes=word)
    await call("Evolve")
    draft = await call("ProposeDraft", category="rule", title=word, text=word)
    await call("DecideProposal", id=draft.id, verdict="VERDICT_REJECT")
    await call("ImportRecords", lines=b'{"record": "memory", "id": "m", "text": "imported"}\n')
    return memory, lesson, ban


async def delete_everything(call, memory, lesson, ban):
    await call("EraseMemory", id=memory.id)
    await call("DeleteDatum", id="d")
    await call("DeleteData", ids=["e"])
    await call("DeleteLesson", id=lesson.id)
    await call("Unrelate", source="Ann", type="knows", target="Bob")
    await call("DeleteEntity", entity="Ann")
    await call("DeleteTable", table="ann")
    await call("DeleteAction", id="build")
    await call("DeleteBannedPattern", id=ban.id)
    await call("PopMessage", session="nobody")
    await call("ClearMessages", session="s")
    await call("DeleteSession", id="s")
    await call("ClearRefusedWrites")
    await call("EraseNamespace", name="absent")


def test_every_write_that_is_repeated_after_a_change_gets_its_first_reply(engine):
    async def run():
        async with in_process.running(engine) as dispatcher:
            call = Caller(dispatcher)
            await write_everything(call, "early")
            made = await write_everything(call, "late")
            writes = len(call.sent)
            for rpc, raw, reply in call.sent:
                assert await call.again(rpc, raw) == reply, rpc
            await delete_everything(call, *made)
            for rpc, raw, reply in call.sent[writes:]:
                assert await call.again(rpc, raw) == reply, rpc
            return {rpc for rpc, _, _ in call.sent}

    writing = {
        name
        for name, method in engine.dispatcher.methods.items()
        if "request_id" in method.descriptor.input_type.fields_by_name
    }
    assert asyncio.run(run()) == writing - NO_RECEIPT


def test_no_write_stores_a_secret(engine):
    async def run():
        async with in_process.running(engine) as dispatcher:
            await write_everything(Caller(dispatcher), SECRET)

    asyncio.run(run())
    assert files_holding(engine.paths.home, SECRET) == []


@pytest.mark.parametrize("other", [{"original": "longer " * 50}, {"model": "m" * 200}])
def test_text_that_is_only_examined_stays_out_of_receipts(engine, other):
    async def run():
        async with in_process.running(engine) as dispatcher:
            call = Caller(dispatcher)
            await call("AddBannedPattern", pattern=r"ticket \w+", is_expression=True)
            reply = await call("ScoreText", text="See ticket zanzibar.", **other)
            assert reply.detections[0].match == "ticket zanzibar"
            assert await call.again(*call.sent[-1][:2]) == reply

    asyncio.run(run())
    assert files_holding(engine.paths.home, "zanzibar") == []


def test_paths_and_page_tokens_have_up_to_4_kib(engine):
    async def run():
        async with in_process.running(engine) as dispatcher:
            for method in dispatcher.methods.values():
                for name in {"path", "page_token"} & {*method.descriptor.input_type.fields_by_name}:
                    assert (
                        declared(method.descriptor.input_type.fields_by_name[name]).max_bytes
                        == 4096
                    )
            with pytest.raises(InvalidArgument, match="path"):
                await dispatcher.call(
                    dispatcher.methods["MakeBackup"].request_type(path="/" * 4097)
                )

    asyncio.run(run())


def test_every_string_field_declares_what_it_holds(engine):
    files = {method.descriptor.input_type.file for method in engine.dispatcher.methods.values()}
    fields = [
        f for file in files for each in file.message_types_by_name.values() for f in each.fields
    ]
    undeclared = [
        field.full_name
        for field in fields
        if declared(field).holds and not field.GetOptions().Extensions[options_pb2.holds]
    ]
    assert len(fields) > 1000 and undeclared == []


def test_a_subjects_sql_names_only_its_own_tables():
    owners = {
        table: file.parts[-3]
        for file in SUBJECTS.glob("*/schema/*.sql")
        for table in re.findall(r"CREATE TABLE (\w+)", file.read_text())
    }
    named = r"(?:FROM|JOIN|INTO|UPDATE) (\w+)|tx\.(?:insert|update|delete)\(\s*\"(\w+)\""
    foreign = {
        (file.relative_to(SUBJECTS).as_posix(), table)
        for file in SUBJECTS.rglob("*.py")
        for table in map("".join, re.findall(named, file.read_text()))
        if owners.get(table) not in (None, file.relative_to(SUBJECTS).parts[0])
    }
    assert foreign == set()


def test_a_subject_changes_nothing_of_anothers():
    others = r"(?:self\._)?(?:engine|memory|graph|lessons|style|sessions|proposals|evolution)\."
    changes = rf"(?<![\w.]){others}[\w.]+(?:\[.*\])?(?: [+|]?= |\.(?:append|insert|extend|add)\()"
    wiring = [*SUBJECTS.glob("*/subject.py"), *SUBJECTS.rglob("*service.py")]
    assert [line for file in wiring for line in re.findall(changes, file.read_text())] == []


def test_the_order_of_sleep_names_every_step(engine):
    assert sorted(SLEEP) == sorted(step.name for step in engine.contributed.sleep_steps)
