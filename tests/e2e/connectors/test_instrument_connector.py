import pytest

from support.connectors import EXAMPLES, SOURCES, attached, build, measure

pytestmark = pytest.mark.injects
SORT = EXAMPLES / "connectors/sort.c"
INSTRUMENT = "-finstrument-functions"


@pytest.fixture(scope="module")
def sort(folder):
    return build(folder / "sort", "cc", INSTRUMENT, SORT)


def test_tiny_functions_are_throttled_and_marked(tmp_path, sort):
    run = measure(tmp_path, attached("instrument", sort), PROFILEINSIGHT_THROTTLE_US=10000)
    assert run.results.is_balanced
    assert run.results.counts() == {
        "main": 1,
        "main/make_numbers": 1,
        "main/make_numbers/scramble": 10000,
        "main/compare": 10000,
    }
    assert run.results.value("main/compare", "throttled") == 1
    assert "callers' own time: scramble, compare" in run.stderr


def test_throttling_can_be_switched_off(tmp_path, sort):
    run = measure(tmp_path, attached("instrument", sort), PROFILEINSIGHT_THROTTLE_CALLS=0)
    assert run.results.calls("scramble") == 20000
    assert "throttled" not in run.stderr


def test_a_stripped_program_has_offsets_for_names(tmp_path):
    program = build(tmp_path / "sort", "cc", "-s", INSTRUMENT, SORT)
    results = measure(tmp_path, attached("instrument", program)).results
    assert [row["name"][:7] for row in results.values()] == ["sort+0x"] * 4


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_exceptions_jumps_and_slow_functions(tmp_path, compiler):
    program = build(tmp_path / "a", compiler, "-Wno-error", INSTRUMENT, SOURCES / "jumps.cpp")
    run = measure(tmp_path, attached("instrument", program), PROFILEINSIGHT_THROTTLE_CALLS=10)
    assert run.results.is_balanced
    assert run.results.counts() == {
        "main": 1,
        "main/attempt(int)": 2,
        "main/attempt(int)/solver::fail(int)": 2,
        "main/slow()": 30,
    }
