"""Agreement among ranks, through torch.distributed's key-value store and never a collective."""

from __future__ import annotations

import math
import time
from typing import Any

from .plan import Pace, Plan

NO_PLAN = "none"
LONGEST_WAIT_S = 300.0


class Ranks:
    """For one capture. A job without a process group is its own only rank."""

    def __init__(self, torch: Any, capture: int) -> None:
        self._distributed = torch.distributed
        self._key = f"profileinsight/{capture}/"
        self._asked = -math.inf
        self._has_joined = False

    def size(self) -> int:
        group = self._distributed
        return int(group.get_world_size()) if group.is_available() and group.is_initialized() else 1

    def _store(self) -> Any:
        # Not kept: it holds a port until its last reference goes.
        return self._distributed.distributed_c10d._get_default_store()

    def _interval(self, pace: Pace) -> float:
        """Seconds between two questions. A long or a large job asks less often."""
        return min(max(pace.elapsed / 20, 0.005), 1.0) * max(1.0, self.size() / 256)

    def agree(self, proposal: Plan | None, pace: Pace, share_steps: bool) -> Plan | None:
        """The first plan that any rank proposed, or None if there is none yet."""
        if self.size() == 1:
            return proposal
        interval = self._interval(pace)
        if proposal is None and time.monotonic() - self._asked < interval:
            return None
        self._asked = time.monotonic()
        store, key = self._store(), self._key + "plan"
        text = store.compare_set(key, "", NO_PLAN).decode()
        if proposal and text == NO_PLAN:
            # Far enough ahead for every rank to have asked.
            lead = 2 + math.ceil(2 * interval / pace.step_length())
            if share_steps:
                proposal = proposal._replace(first=proposal.first + lead)
            else:
                lead_ns = int(max(lead * pace.step_length(), 0.25) * 1e9)
                proposal = proposal._replace(first=0, first_ns=time.time_ns() + lead_ns)
            text = store.compare_set(key, NO_PLAN, " ".join(map(str, proposal))).decode()
        return None if text == NO_PLAN else Plan(*map(int, text.split()))

    def join(self) -> None:
        """This rank will stop at the plan's last step, and then call leave()."""
        if self.size() > 1:
            self._store().add(self._key + "recording", 1)
            self._has_joined = True

    def leave(self, wait: bool) -> None:
        """Waiting here for the slowest writer keeps that time out of a collective's timeout."""
        if not self._has_joined or self.size() == 1:
            return
        self._has_joined = False
        began, change = time.monotonic(), -1
        while self._store().add(self._key + "recording", change) > 0 and wait:
            waited, change = time.monotonic() - began, 0
            if waited > LONGEST_WAIT_S:
                return
            time.sleep(max(waited / 10, 0.005, self.size() / 10000))
