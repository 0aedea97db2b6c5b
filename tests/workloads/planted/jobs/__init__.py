"""One module a job. A job's name is its module's, with hyphens."""

import importlib
import pkgutil

from ..job import Job


def all_jobs() -> dict[str, Job]:
    """By name, the healthy ones last."""
    jobs: dict[str, Job] = {
        module.name.replace("_", "-"): importlib.import_module(f"{__name__}.{module.name}").JOB
        for module in pkgutil.iter_modules(__path__)
    }
    return dict(sorted(jobs.items(), key=lambda item: (item[1].finding is None, item[0])))
