"""Keeps one rank's true budget as the job runs, forgetting what no open step needs."""

from bisect import bisect_right
from collections import Counter, deque
from itertools import islice

from .events import Activity
from .job import US
from .kernels import Kernel
from .truth import Site, StepTruth

# An activity that starts this soon after its call returns found the queue empty.
EMPTY_QUEUE_NS = 10 * US


class Ledger:
    def __init__(self) -> None:
        self.steps: list[StepTruth] = []
        self._step_start_ns = 0
        self._unsettled: deque[StepTruth] = deque()
        self._activities: list[Activity] = []
        self._launched_in_step: list[Activity] = []
        self._host: list[tuple[int, int, Site]] = []  # Start, end and site; no gaps or overlaps.

    def start(self, now_ns: int) -> None:
        """The first step begins."""
        self._step_start_ns = now_ns

    def note_host(self, start_ns: int, end_ns: int, site: Site) -> None:
        self._host.append((start_ns, end_ns, site))

    def note_activity(self, activity: Activity) -> None:
        self._activities.append(activity)
        self._launched_in_step.append(activity)

    def end_step(self, number: int, step_class: str, now_ns: int) -> None:
        """The host has finished a step, though the device may not have."""
        launched, self._launched_in_step = self._launched_in_step, []
        start_ns = self._step_start_ns
        end_ns = max([start_ns, now_ns, *(activity.end_ns for activity in launched)])
        step = StepTruth(number, step_class, start_ns, end_ns, Counter(), Counter(), 0)
        for activity in launched:
            if isinstance(activity.work, Kernel):
                step.kernel_count[activity.work] += 1
                step.kernel_ns[activity.work] += activity.end_ns - activity.start_ns
            else:
                step.copy_count += 1
        self._step_start_ns = end_ns
        self.steps.append(step)
        self._unsettled.append(step)
        self.settle(now_ns)

    def settle(self, now_ns: int) -> None:
        """Fill in the budget of steps that are over: nothing launched later can fall in them."""
        while self._unsettled and self._unsettled[0].end_ns <= now_ns:
            step = self._unsettled.popleft()
            self._fill_budget(step)
            self._activities = [a for a in self._activities if a.end_ns > step.end_ns]
            del self._host[: self._host_entry_at(step.end_ns)]

    def _fill_budget(self, step: StepTruth) -> None:
        self._activities.sort(key=lambda activity: activity.start_ns)
        changes = [(step.end_ns, "", 0)]
        for activity in self._activities:
            if activity.start_ns < step.end_ns:
                changes.append((max(activity.start_ns, step.start_ns), activity.part, 1))
                changes.append((min(activity.end_ns, step.end_ns), activity.part, -1))

        running: Counter[str] = Counter()
        previous_ns = step.start_ns
        for time_ns, part, change in sorted(changes):
            if running["compute"] > 0:
                step.budget.compute_ns += time_ns - previous_ns
            elif running["communication"] > 0:
                step.budget.exposed_communication_ns += time_ns - previous_ns
            elif running["copy"] > 0:
                step.budget.exposed_copy_ns += time_ns - previous_ns
            elif time_ns > previous_ns:
                self._charge_gap(step.budget.idle_by_site_ns, previous_ns, time_ns)
            running[part] += change
            previous_ns = time_ns

    def _charge_gap(self, idle: Counter[Site], start_ns: int, end_ns: int) -> None:
        index = bisect_right(self._activities, start_ns, key=lambda activity: activity.start_ns)
        if index < len(self._activities):
            following = self._activities[index]
            if following.start_ns - following.call.end_ns > EMPTY_QUEUE_NS:
                idle[Site("device")] += end_ns - start_ns
                return
        for begin, end, site in islice(self._host, self._host_entry_at(start_ns), None):
            if max(begin, start_ns) >= end_ns:
                break
            idle[site] += min(end, end_ns) - max(begin, start_ns)

    def _host_entry_at(self, time_ns: int) -> int:
        return bisect_right(self._host, time_ns, key=lambda entry: entry[1])
