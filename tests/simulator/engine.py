"""Runs every rank's program, advancing them together from one collective to the next."""

from collections.abc import Callable

from .events import Batch
from .inference import Decode, Serving
from .job import Job
from .runtime import Program, Runtime
from .training import Training
from .truth import RankTruth

Recorder = Callable[[int, Batch], None]  # Given a rank and its latest events.

_LOOPS: dict[str, tuple[str, Callable[[Runtime], Training | Decode | Serving]]] = {
    "training": ("train.py", Training),
    "decode": ("generate.py", Decode),
    "serving": ("serve.py", Serving),
}


def simulate(job: Job, record: Recorder | None = None) -> list[RankTruth]:
    """Run a job and return each rank's truth. Events go to `record` a step at a time."""
    gpus = [Runtime(job, rank) for rank in range(job.ranks)]
    programs = [_main(gpu) for gpu in gpus]

    def flush() -> None:
        for rank, gpu in enumerate(gpus):
            batch = gpu.host.take_batch()
            if record:
                record(rank, batch)

    # All ranks run the same program, so they pause at the same places and end together.
    pauses = [next(program) for program in programs]
    while pauses:
        arrivals = [time_ns for time_ns in pauses if time_ns is not None]
        if not arrivals:
            flush()
        pauses = _resume(programs, max(arrivals, default=0))
    flush()
    return [RankTruth(rank, gpu.ledger.steps) for rank, gpu in enumerate(gpus)]


def _resume(programs: list[Program], last_arrival_ns: int) -> list[int | None]:
    pauses = []
    for program in programs:
        try:
            pauses.append(program.send(last_arrival_ns))
        except StopIteration:
            continue
    return pauses


def _main(gpu: Runtime) -> Program:
    script, make_loop = _LOOPS[gpu.job.program]
    loop = make_loop(gpu)
    with gpu.host.user_frame(f"{script}(90): <module>") as frame:
        frame.whole_run = True
        gpu.ledger.start(gpu.host.now_ns)
        for number in range(gpu.job.first_step, gpu.job.first_step + gpu.job.steps):
            yield from loop.step(number)
        gpu.finish()
