"""A few of the jobs of bench/ranks-accuracy: one of each fault, and some healthy ones."""

from cluster.population import KINDS
from cluster.trial import run_trials
from support.program import PROGRAM


def misses(trials):
    return "\n".join(str(trial) for trial in trials if trial.is_miss)


def test_the_planted_fault_comes_first_with_the_step_that_its_fix_gives():
    assert not misses(run_trials(PROGRAM, range(len(KINDS))))


def test_no_healthy_job_names_a_straggler():
    assert not misses(run_trials(PROGRAM, range(6), healthy=True))
