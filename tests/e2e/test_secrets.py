"""A secret in a trace draws a warning, and appears in no output."""

import json

import pytest

from support.program import analyze, refusal, run
from support.reports import figures, warnings
from support.traces import renamed

# Put together here so that no scanner takes this file for a leak.
BODY = "Zq7" * 12
TOKEN = "hf" + "_" + BODY
SECRETS = {
    "token-in-environment": {"env": {"HF_TOKEN": TOKEN}},
    "token-in-command-line": {"argv": f"train.py --auth {'gh' + 'p_' + BODY}"},
    "named-key": {"WANDB_API_KEY": BODY},
    "json-in-a-string": {"config": json.dumps({"db_password": BODY})},
    "password-in-url": {"remote": f"https://me:{BODY}@example.invalid/repo"},
}
COMMANDS = [
    ["analyze"],
    ["analyze", "--json"],
    ["kernels"],
    ["kernels", "--csv"],
    ["kernels", "--by", "operator", "--json"],
    ["kernels", "--by", "source"],
    ["steps", "--json"],
]


@pytest.fixture
def trace(simulated):
    return simulated("input-bound", steps=4, layers=2, stacks=True)


def all_output(path):
    results = [run(*command, path) for command in COMMANDS]
    return "".join(result.stdout + result.stderr for result in results)


@pytest.mark.parametrize("position", ["before-events", "after-events"])
@pytest.mark.parametrize("kind", SECRETS)
def test_a_secret_in_metadata_draws_a_warning(trace, save, kind, position):
    parts = [SECRETS[kind], trace.document()]
    first, second = parts if position == "before-events" else reversed(parts)
    report = analyze(save(first | second))
    assert list(warnings(report)) == ["secrets-in-profile"]
    assert figures(report) == figures(analyze(trace.path))
    assert BODY not in json.dumps(report)


def test_no_command_shows_a_secret_from_metadata(trace, save):
    output = all_output(save(trace.document() | SECRETS["token-in-environment"]))
    assert output.count("seems to hold an access token") == len(COMMANDS)
    assert BODY not in output


@pytest.mark.parametrize("name", ["32x5_nt", "aten::mm", "__getitem__", "Simulated NVIDIA GPU"])
def test_no_command_shows_a_token_inside_a_name(trace, save, name):
    path = save(trace.data.replace(name.encode(), f"{name} {TOKEN}".encode()))
    assert "secrets-in-profile" in warnings(analyze(path))
    assert BODY[:9] not in all_output(path)


def test_a_refusal_does_not_quote_the_file(save):
    assert BODY not in refusal(save({"HF_TOKEN": TOKEN}))
    assert BODY not in refusal(save(f"HF_TOKEN={TOKEN}".encode()))


def test_a_language_models_tokens_are_no_secrets(trace, save):
    settings = {"eos_token": "<|endoftext|>", "max_tokens": 123456789, "tokenizer": "llama-3-70b"}
    document = renamed(trace.document(), "aten::gelu", "hf_gelu") | {"config": settings}
    assert analyze(save(document))["warnings"] == []
