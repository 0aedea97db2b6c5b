"""Builds traces small enough to work out on paper. Times are microseconds."""

ORIGIN = 1_000_000
PROCESS = 100
CALL = 4  # How long a launch call takes.
LATENCY = 6  # From its return until its kernel starts on an idle device.


class Timeline:
    def __init__(self):
        self._events = []
        self._correlation = 0

    def host(self, category, name, start, end, args=None):
        self._add(category, name, (PROCESS, PROCESS), start, end, args or {})

    def kernel(self, name, start, end, *, launched=None, stream=7, device=0, category="kernel"):
        """Device work, and the call that returns at `launched`: by default, just in time."""
        launched = start - LATENCY if launched is None else launched
        self._correlation += 1
        link = {"correlation": self._correlation}
        call = "cudaLaunchKernel" if category == "kernel" else "cudaMemcpyAsync"
        self.host("cuda_runtime", call, launched - CALL, launched, link)
        place = {"device": device, "stream": stream}
        self._add(category, name, (device, stream), start, end, link | place)

    def document(self):
        return {"schemaVersion": 1, "traceEvents": self._events}

    def _add(self, category, name, track, start, end, args):
        event = {"ph": "X", "cat": category, "name": name, "pid": track[0], "tid": track[1]}
        self._events.append(event | {"ts": ORIGIN + start, "dur": end - start, "args": args})
