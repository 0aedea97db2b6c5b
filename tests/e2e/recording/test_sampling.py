"""Real programs under the real kernel, with perf_event and as in a container without it."""

import pytest

from support.recordings import count_events, events_of, line_of, stacks_of

SAMPLERS = ["perf_event", pytest.param("timer", marks=pytest.mark.injects)]


def frame(mark, function):
    return f"host_job.c:{line_of('host_job.c', mark)} {function}"


MAIN = frame("CALL_WORK", "main")
CRUNCHING = (frame("CALL_CRUNCH", "work"), frame("CRUNCH", "crunch"), frame("ADD", "add_up"))
DOZING = (frame("CALL_DOZE", "work"), frame("DOZE", "doze"), "usleep")


@pytest.fixture
def sampled(record, built):
    """The ended session of a job, once it has been found often in each of `functions`."""

    def sample(words, *functions, sampler="perf_event", count=8):
        prefix = [built("without_perf")] if sampler == "timer" else []
        session = record("--duration", "1h", "--rate", "250", *words, prefix=prefix)
        for function in functions:
            is_wait = function in ("clock_nanosleep", "epoll_wait")
            session.await_events("blocked_sample" if is_wait else "running_sample", count, function)
        assert session.finish() == 0
        return session

    return sample


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("optimisation", ["-O2", "-O0"])
def test_running_and_blocked_stacks_have_every_line(sampled, built, sampler, optimisation):
    job = built("host_job", optimisation, "-g")
    session = sampled([job, "crunch,doze"], "add_up", "clock_nanosleep", sampler=sampler)
    stacks = stacks_of(session.folder)
    assert {(MAIN, *CRUNCHING), (MAIN, *DOZING)} <= set(stacks)
    assert all(stack == (MAIN, *DOZING) for stack in stacks if stack[-1] == "usleep")


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_threads_of_forked_children_are_sampled(sampled, built, sampler):
    session = sampled(
        [built("host_job"), "fork,thread,crunch"], "add_up", sampler=sampler, count=40
    )
    files = list(session.folder.glob("*.samples.json"))
    assert len(files) == 2
    assert all(CRUNCHING in stacks_of(path) for path in files)
    assert "add_up" in session.stderr.partition("Where the busiest thread is")[2].split("\n")[1]


def test_a_worker_is_found_among_a_pool_of_blocked_threads(sampled, built):
    session = sampled([built("host_job"), "pool,thread,crunch,doze"], "add_up", count=20)
    (path,) = session.folder.glob("*.samples.json")
    assert len({event["tid"] for event in events_of(path) if event["name"] == "pause"}) == 100
    assert {CRUNCHING, DOZING} <= set(stacks_of(path))


def test_a_process_whose_first_thread_has_ended_is_sampled(sampled, built):
    session = sampled([built("host_job"), "thread,leave,crunch"], "add_up", count=80)
    assert CRUNCHING in stacks_of(session.folder)
    assert "The job used" in session.stderr
    assert "gave no stack" not in session.stderr


@pytest.mark.injects
def test_time_that_the_timer_cannot_reach_is_counted_and_explained(sampled, built):
    job = built("host_job", "-O2", "-g", "-static")
    session = sampled([job, "crunch"], "(no stack)", sampler="timer", count=20)
    assert "100% of the CPU time gave no stack" in session.stderr
    assert "cannot reach a static program" in session.stderr


@pytest.mark.injects
def test_a_connector_with_little_to_see_leaves_the_verdict_to_the_samples(sampled, built):
    session = sampled(["--with", "malloc", built("host_job"), "crunch"], "add_up", count=30)
    assert count_events(session.folder, "system_call", "malloc") > 0
    assert "The costliest place, in add_up, takes" in session.stderr


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_no_system_call_is_interrupted(sampled, built, sampler):
    """The job exits with the errno of a wait that fails."""
    session = sampled([built("host_job"), "crunch,epoll"], "add_up", sampler=sampler, count=80)
    assert session.stdout == "ready\ndone\n"


@pytest.mark.parametrize(
    ("compiler", "options"),
    [("clang", ("-O2", "-g")), ("cc", ("-O2", "-g", "-static")), ("cc", ("-O2", "-g", "-no-pie"))],
)
def test_other_ways_to_build_give_the_same_lines(sampled, built, compiler, options):
    session = sampled([built("host_job", *options, compiler=compiler), "crunch"], "add_up")
    assert any(stack[-3:] == CRUNCHING for stack in stacks_of(session.folder))


def test_without_debug_information_functions_have_no_line(sampled, built):
    session = sampled([built("host_job", "-O1"), "doze"], "clock_nanosleep")
    assert ("host_job main", "host_job work", "host_job doze", "usleep") in stacks_of(
        session.folder
    )
    assert "host_job doze · usleep" in session.stderr


def test_the_shell_around_a_program_is_sampled_but_not_reported(sampled, built):
    session = sampled(["sh", "-c", f"{built('host_job')} crunch; true"], "add_up", count=30)
    assert len(list(session.folder.glob("*.samples.json"))) == 2
    assert count_events(session.folder, "blocked_sample") > 0
    assert all(stack[0] != "wait4" and "sh " not in stack[0] for stack in stacks_of(session.folder))
    assert "The costliest place, in add_up, takes" in session.stderr
