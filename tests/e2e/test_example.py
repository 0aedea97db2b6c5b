"""The bundled example is the simulator's, and says so."""

import gzip

from support.program import prose
from support.traces import EXAMPLE

REMEDY = f"in tests/, run: python3 -m simulator example ../examples/{EXAMPLE.name}"


def test_the_example_is_what_the_simulator_writes(simulated):
    is_current = gzip.decompress(EXAMPLE.read_bytes()) == simulated("example").data
    assert is_current, REMEDY


def test_the_example_is_labelled_and_shows_the_planted_faults():
    text = prose(EXAMPLE)
    assert text.startswith("The GPU waits for data 36% of the time. Simulated NVIDIA GPU")
    assert "dataset.py:18 __getitem__" in text
    assert "train.py:64 save_checkpoint" in text
