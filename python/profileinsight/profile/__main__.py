"""Run a script or a module, and measure each of its functions or lines."""

import argparse
import atexit
import os
import sys
from typing import TextIO

from .. import measure
from ..errors import Error
from . import FunctionProfiler, LineProfiler, _script

_EXAMPLES = """examples:
  python -m profileinsight.profile train.py --epochs 1
  python -m profileinsight.profile --components cpu,peak_rss --output results train.py
  python -m profileinsight.profile --lines -m mypackage.train
"""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m profileinsight.profile",
        usage="%(prog)s [OPTION...] (SCRIPT | -m MODULE) [ARGUMENT...]",
        description=__doc__,
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--lines", action="store_true", help="measure each line, and print the source")
    add("--components", metavar="LIST", default="", help="such as cpu,peak_rss; see `avail`")
    add("--include", metavar="REGEX", help="library code to treat as yours, by PATH:FUNCTION")
    add("--exclude", metavar="REGEX", help="code to leave out, by PATH:FUNCTION")
    add("--output", metavar="FOLDER", help="also write files for `profileinsight tree` and `diff`")
    add("--flat", action="store_true", help="functions: one row for each, wherever it was called")
    add("--builtins", action="store_true", help="functions: also those in C that yours call")
    add("--max-depth", metavar="N", type=int, help="functions: only N calls deep")
    add("--top", metavar="N", type=int, help="lines: the N longest functions (20); 0 for all")
    add("-m", dest="is_module", action="store_true", help="run a module, as python -m does")
    add("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    return parser


def _make_profiler(options: argparse.Namespace) -> FunctionProfiler | LineProfiler:
    if options.output:
        measure.configure(output=options.output)
    if options.flat:
        measure.configure(mode="flat")
    filters = {"include": options.include, "exclude": options.exclude}
    if options.lines:
        return LineProfiler(options.components, **filters)
    return FunctionProfiler(
        options.components, max_depth=options.max_depth, builtins=options.builtins, **filters
    )


def _check(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    if not options.command:
        parser.error("there is no script to run")
    if options.lines and (options.flat or options.builtins or options.max_depth is not None):
        parser.error("--flat, --builtins and --max-depth are for functions, and not for --lines")
    if options.top is not None and not (options.lines and options.top >= 0):
        parser.error("--top takes a number from 0 up, and is for --lines")
    if not options.is_module and not os.path.exists(options.command[0]):
        parser.error(f"there is no script {options.command[0]!r}; -m runs a module")


def _print_listing(profiler: LineProfiler, top: int | None, stream: TextIO, process: int) -> None:
    if os.getpid() == process:  # And not in a forked child.
        print(profiler.report(20 if top is None else top or None), file=stream)


def main() -> None:
    parser = _parser()
    options = parser.parse_args()
    options.command = options.command[options.command[:1] == ["--"] :]
    _check(parser, options)
    try:
        profiler = _make_profiler(options)
    except Error as error:
        parser.error(str(error))
    if isinstance(profiler, LineProfiler):
        if stream := {"stderr": sys.stderr, "stdout": sys.stdout}.get(measure.settings()["report"]):
            atexit.register(_print_listing, profiler, options.top, stream, os.getpid())
        measure.configure(report="off")
    profiler._follow_threads_until_exit()
    with profiler:
        _script.run(options.command, options.is_module)


if __name__ == "__main__":
    main()
