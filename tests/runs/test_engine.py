"""A run stops anywhere and carries on, and repeats nothing that it finished."""

import os
import signal
import time
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flows.attention import ALERTS
from flows.runs import journal
from flows.runs.control import answer, drive, halt
from flows.runs.journal import find_run
from flows.team.routing import Question, Unreadable
from state.errors import Refused
from state.types.runs import Decision, Limits, Outcome, Query
from tests.runs import support
from tests.support.scripted_models import ScriptedModels


class Killed(BaseException):
    pass


@pytest.fixture
def new_run(monkeypatch):
    return partial(support.new_run, monkeypatch)


@given(st.lists(st.booleans(), max_size=12))
def test_each_effect_happens_once_wherever_the_process_dies(new_run, deaths):
    world, fate = [], iter(deaths)

    def maybe_die():
        if next(fate, False):
            raise Killed

    def flow(run, _):
        for number in (1, 2, 3):

            def act(number=number):
                maybe_die()
                world.append(number)
                maybe_die()
                return number

            run.step(
                str(number), "Act", act, int, reconcile=lambda n=number: n if n in world else None
            )
        return Outcome("done")

    record = new_run(flow)
    while not record.is_over:
        try:
            record = drive(record)
        except Killed:
            assert find_run(record.project, record.id).status == "interrupted"
    assert world == [1, 2, 3]


def test_a_question_waits_and_holds_the_checkout_and_is_answered_once(sandbox, new_run):
    def flow(run, _):
        run.hold_checkout(sandbox.project)
        return Outcome(run.decision("ok", Query(title="Good?")).text)

    waiting, other = drive(new_run(flow)), new_run(flow)
    assert waiting.status == drive(waiting).status == "waiting"
    with pytest.raises(Refused, match=f"run {waiting.id} .* is editing"):
        drive(other)

    assert drive(answer(waiting, Decision(False, "redo"))).outcome.name == "redo"
    with pytest.raises(Refused, match="asks nothing"):
        answer(waiting, Decision(True))
    assert halt(drive(other), "cancelled").edits_in == ()


@pytest.mark.parametrize("wanted", ["paused", "cancelled", "interrupt"])
def test_a_stopped_run_finishes_its_step_and_begins_no_other(new_run, wanted):
    done = []

    def flow(run, _):
        def stop():
            done.append(1)
            os.kill(os.getpid(), signal.SIGINT) if wanted == "interrupt" else halt(
                run.record, wanted
            )

        run.step("1", "One", stop, None)
        run.step("2", "Two", lambda: done.append(2), None)
        return Outcome("done")

    record = drive(new_run(flow))
    assert (record.status, done) == (wanted.replace("interrupt", "paused"), [1])
    drive(record)
    assert done == ([1] if wanted == "cancelled" else [1, 2])


def test_a_limit_pauses_the_run(new_run):
    record = drive(new_run(lambda run, _: run.wait(0), Limits(minutes=0)))
    assert record.status == "paused" and "limit of 0 minutes" in record.note


def test_an_unreadable_reply_is_asked_for_once_more_and_then_fails_the_run(sandbox, new_run):
    models = ScriptedModels(sandbox)

    def read(answer):
        if not answer.reply.isdigit():
            raise Unreadable("it is no number")
        return answer.reply

    def flow(run, _):
        question = Question(role="oracle", prompt="How many?")
        return Outcome(run.ask_and_read("count", "Count", question, read)[0])

    record = new_run(flow)
    with pytest.raises(Unreadable, match="cannot be read: it is no number"):
        drive(record)
    assert len(models.calls()) == 2 and "it is no number" in models.calls()[1]["prompt"]

    models.on("", "7")
    assert drive(record).outcome.name == "7" and len(models.calls()) == 3


def test_only_the_oldest_runs_that_are_over_are_forgotten(new_run, monkeypatch):
    monkeypatch.setattr(journal, "KEPT_RUNS", 2)
    waiting = drive(new_run(lambda run, _: run.decision("ok", Query(title="Good?"))))
    over = [drive(new_run(lambda run, _: run.step("1", "One", lambda: Outcome("done"), Outcome)))]
    folder = journal.run_folder(over[0])
    over += [drive(new_run(lambda run, _: Outcome("done"))) for _ in range(3)]
    assert journal.runs_of(waiting.project) == [waiting, *over[1:]]
    assert not (folder.exists() or journal.STEPS.all(over[0].id) or ALERTS.find(over[0].id))


def test_the_time_limit_counts_running_alone_and_outlasts_a_kill(new_run, monkeypatch):
    clocks, deaths = {"time": 1e9, "monotonic": 0.0}, [Killed]
    for name in clocks:
        monkeypatch.setattr(time, name, partial(clocks.get, name))

    def passes(wall, seconds):
        clocks.update(time=clocks["time"] + wall, monotonic=clocks["monotonic"] + seconds)

    def flow(run, _):
        run.step("1", "The clock is put forward", partial(passes, 7200, 40), None)
        if deaths:
            raise deaths.pop()
        run.step("2", "And back", partial(passes, -86400, 30), None)
        run.step("3", "Past the limit", lambda: None, None)
        return Outcome("done")

    record = new_run(flow, Limits(minutes=1))
    with pytest.raises(Killed):
        drive(record)
    passes(600, 600)
    record = drive(record)
    assert (record.status, record.seconds) == ("paused", 70)
    assert [step.ended_at - step.began_at for step in journal.shown_steps(record)] == [40, 30]
