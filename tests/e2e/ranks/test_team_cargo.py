"""A struct goes to another process as its bytes, so each of its pointers needs a line in src/team.

If this fails after you added a member: carry it in the function that takes its struct.
"""

import re

from support.program import ROOT

ROOTS = ("pi_task", "pi_round", "pi_listing", "pi_paths", "pi_survey")
# Carried as a whole or not at all, so their members are not looked into.
OPAQUE = {"pi_rule", "pi_error", "pi_arena", "pi_strings", "pi_spans", "pi_analysis", "pi_keeper"}


def code_of(*patterns):
    text = "\n".join(path.read_text() for pattern in patterns for path in ROOT.glob(pattern))
    return re.sub(r"/\*.*?\*/", "", text, flags=re.S)


def read_structs(headers):
    """Each struct's members, as (name, is a pointer, the struct that it holds or leads to)."""
    for item, name in re.findall(r"typedef PI_VECTOR\((.*?)\) (\w+);", headers):
        headers = re.sub(rf"\b{name} (?=\*?\w+;)", f"PI_VECTOR({item}) ", headers)
    structs = {}
    for name, body in re.findall(r"^struct (\w+) \{(.*?)^\};", headers, flags=re.S | re.M):
        structs[name] = []
        for line in re.sub(r"\[.*?\]", "", body).split(";")[:-1]:
            member = re.search(r"\(\*(\w+)\)\(", line) or re.search(r"(\w+)\s*$", line)
            inner = re.search(r"struct (\w+)", line)
            is_pointer = "*" in line or "PI_VECTOR" in line
            structs[name].append((member[1], is_pointer, inner and inner[1]))
    return structs


def forgotten(headers, carriers):
    structs = read_structs(headers)
    functions = re.findall(r"^\w[^;{]*?\((.*?)\)\n\{(.*?)^\}", carriers, flags=re.S | re.M)

    def holds_pointer(name):
        return any(pointer or holds_pointer(inner) for _, pointer, inner in structs.get(name, ()))

    def is_carried(name, member):
        return any(
            re.search(rf"\b{variable}->{member}\b", body)
            for parameters, body in functions
            for variable in re.findall(rf"struct {name} \*(\w+)", parameters)
        )

    missing, seen, queue = set(), set(ROOTS) | OPAQUE, list(ROOTS)
    for name in queue:
        for member, is_pointer, inner in structs[name]:
            if (is_pointer or holds_pointer(inner)) and not is_carried(name, member):
                missing.add(f"{name}.{member}")
            if inner and inner not in seen:
                seen.add(inner)
                queue.append(inner)
    return missing


FOLDERS = ("base", "model", "readers", "analysis", "ranks", "rules", "job", "team")
HEADERS = code_of("include/*/analyze.h", *(f"src/{folder}/**/*.h" for folder in FOLDERS))
CARRIERS = code_of("src/team/summaries.c", "src/team/orders.c")


def test_every_pointer_is_carried():
    assert forgotten(HEADERS, CARRIERS) == set()


def test_a_new_pointer_is_noticed():
    headers = HEADERS.replace("struct pi_arrival {", "struct pi_arrival { const char *label;")
    headers = headers.replace("struct pi_holder {", "struct pi_holder { struct pi_place where;")
    added = forgotten(headers, CARRIERS) - forgotten(HEADERS, CARRIERS)
    assert added == {"pi_arrival.label", "pi_holder.where"}
