"""The invalid JSON that profilers and editors write changes no figure, and is counted."""

import codecs
import json

import pytest

from support.program import analyze, rows
from support.reports import figures, only_device, warnings
from support.traces import replaced

GEMM = b"ampere_bf16_s16816gemm_bf16_128x128_ldg8_f2f_stages_32x5_nt"
ARGUMENT = b'"registers per thread": 64'


def in_argument(value):
    return ARGUMENT, b'"note": ' + value + b", " + ARGUMENT


FAULTS = {
    "bare-backslashes": in_argument(rb'"C:\Users\me\work.py"'),
    "backslash-before-the-closing-quote": in_argument(b'"C:\\data\\"'),
    "raw-quotes": in_argument(b'"say "hello" twice"'),
    "raw-newline": in_argument(b'"one\ntwo"'),
    "control-bytes": in_argument(b'"a\x00\x01b"'),
    "nan": in_argument(b"NaN"),
    "infinity": in_argument(b"-inf"),
    "missing-value": in_argument(b""),
    "trailing-comma-in-object": (b'"blocks per SM": 8.0', b'"blocks per SM": 8.0,'),
    "trailing-comma-after-events": (b"\n],\n", b",\n],\n"),
    "missing-comma-between-events": (b"  },\n  {", b"  }\n  {"),
    "doubled-comma-between-events": (b"  },\n  {", b"  },,\n  {"),
    "stray-bytes-between-events": (b"  },\n  {", b"  },\n\x00\xff\xfe  {"),
    "backslashes-in-metadata": (b"simulated-rank0.json", rb"C:\logs\worker0.json"),
}


def sorted_keys(data):
    return json.dumps(json.loads(data), sort_keys=True).encode()


def reversed_keys(data):
    return json.dumps(json.loads(data, object_pairs_hook=lambda pairs: dict(pairs[::-1]))).encode()


SPELLINGS = {
    "byte-order-mark": lambda data: codecs.BOM_UTF8 + data,
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "utf-16-le": lambda data: codecs.BOM_UTF16_LE + data.decode().encode("utf-16-le"),
    "utf-16-be": lambda data: codecs.BOM_UTF16_BE + data.decode().encode("utf-16-be"),
    "sorted-keys": sorted_keys,
    "reversed-keys": reversed_keys,
    "tabs-and-spaces": lambda data: data.replace(b'": ', b'"\t :  '),
    "escapes-in-names": lambda data: replaced(data, b"aten::", rb"aten\u003a:", -1),
    "exponents": lambda data: replaced(data, b'"dur": 200.000', b'"dur": 2.0e2', -1),
}


@pytest.fixture(scope="module")
def trace(simulated):
    return simulated("input-bound", steps=4, layers=2, stacks=True)


@pytest.fixture(scope="module")
def clean(trace):
    return analyze(trace.path)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_repaired_with_a_warning(trace, clean, save, fault):
    report = analyze(save(replaced(trace.data, *FAULTS[fault])))
    assert figures(report) == figures(clean)
    assert list(warnings(report)) == ["repaired-input"]
    assert "repaired, 0 events lost" in warnings(report)["repaired-input"]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_another_spelling_of_the_same_json_changes_nothing(trace, clean, save, spelling):
    report = analyze(save(SPELLINGS[spelling](trace.data)))
    assert (figures(report), report["warnings"]) == (figures(clean), [])


def test_a_trailing_comma_in_an_array_that_is_never_read_changes_no_figure(trace, clean, save):
    assert figures(analyze(save(replaced(trace.data, *in_argument(b"[1, 2,]"))))) == figures(clean)


def test_repairs_are_counted(trace, save):
    report = analyze(save(replaced(trace.data, *FAULTS["nan"], count=7)))
    assert "7 faults repaired" in warnings(report)["repaired-input"]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (rb"gemm\kernel\x", r"gemm\kernel\x"),
        (b'gemm<"a">', 'gemm<"a">'),
        (b"gemm\nnt", "gemm\nnt"),
        (b"gemm\xff\xc3", "gemm\ufffd\ufffd"),
        ("gemm_é_核".encode(), "gemm_é_核"),
        (rb"gemm\ud83d\ude80", "gemm🚀"),
    ],
)
def test_a_kernel_with_a_strange_name_keeps_its_name_and_its_time(trace, save, written, read):
    expected = rows("kernels", trace.path)[0]
    assert expected["kernel"] == GEMM.decode()
    path = save(replaced(trace.data, GEMM, written, -1))
    assert rows("kernels", path)[0] == expected | {"kernel": read}


def test_a_windows_path_keeps_its_backslashes(trace, save):
    path = save(replaced(trace.data, b"dataset.py", rb"C:\new\tools\dataset.py", -1))
    source = only_device(analyze(path))["idle_sites"][0]["where"]["source"]
    assert source["file"] == r"C:\new\tools\dataset.py"


@pytest.mark.parametrize("duration", [b"NaN", b"-5", b"1e400", b"null"])
def test_a_kernel_without_a_usable_duration_is_counted_as_lost(trace, clean, save, duration):
    report = analyze(save(replaced(trace.data, b'"dur": 800.000', b'"dur": ' + duration)))
    assert "1 event lost" in warnings(report)["repaired-input"]
    before, after = only_device(clean)["totals"], only_device(report)["totals"]
    assert after["kernel_count"] == before["kernel_count"] - 1
    assert after["kernel_ns"] == before["kernel_ns"] - 800_000


def test_a_second_trace_in_the_file_is_not_read(trace, clean, save):
    report = analyze(save(trace.data + b"\n" + trace.data))
    assert figures(report) == figures(clean)
    assert "goes on after its trace ends" in warnings(report)["repaired-input"]


def test_an_escaped_letter_in_a_category_changes_nothing(simulated, save):
    trace = simulated("healthy")
    path = save(replaced(trace.data, b'"kernel"', rb'"k\u0065rnel"', -1))
    assert figures(analyze(path)) == figures(analyze(trace.path))


def test_a_stray_bracket_between_events_does_not_end_them(simulated, save):
    trace = simulated("healthy")
    path = save(replaced(trace.data, b"  },\n  {", b"  },]\n  {"))
    assert figures(analyze(path)) == figures(analyze(trace.path))
