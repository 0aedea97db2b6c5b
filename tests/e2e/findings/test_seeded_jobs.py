"""The proof on seeded, noisy jobs. bench/accuracy prints the same jobs' results by cause."""

from simulator.planting import population
from simulator.trial import FAULTY_JOBS, HEALTHY_JOBS, LEAST_SHARE_FIRST, run_trials
from support.program import PROGRAM

JOBS = population(FAULTY_JOBS, HEALTHY_JOBS)


def test_the_planted_cause_comes_first():
    trials = run_trials(PROGRAM, [job for job in JOBS if job.cause], with_fix=False)
    misses = [str(trial) for trial in trials if not trial.is_first]
    assert len(trials) - len(misses) >= LEAST_SHARE_FIRST * len(trials), "\n".join(misses)


def test_no_healthy_job_gets_a_finding_worth_five_percent():
    trials = run_trials(PROGRAM, [job for job in JOBS if not job.cause], with_fix=False)
    assert [str(trial) for trial in trials if trial.is_false_alarm] == []
