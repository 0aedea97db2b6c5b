"""Running a script or a module as the interpreter itself would."""

import builtins
import os
import pkgutil
import runpy
import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType, TracebackType

_RUNNERS = (runpy.run_path.__code__.co_filename, os.path.dirname(__file__) + os.sep)


def _hide_own_frames() -> None:
    """From the traceback of an exception that the script lets through."""
    show = sys.excepthook

    def hook(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        while trace and trace.tb_frame.f_code.co_filename.startswith(_RUNNERS):
            trace = trace.tb_next
        show(kind, error.with_traceback(trace), trace)

    sys.excepthook = hook


def run(command: list[str], is_module: bool) -> None:
    """It stays `__main__` afterwards, so that its threads and exit handlers can still pickle its
    classes. runpy's public functions would take that away."""
    _hide_own_frames()
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main)["__builtins__"] = builtins
    sys.argv[:] = command
    run_module = vars(runpy)["_run_module_as_main"]  # What `python -m` calls.
    if is_module:
        run_module(command[0])
        return
    path = os.path.abspath(command[0])
    working_folder = slice(0 if getattr(sys.flags, "safe_path", False) else 1)
    if pkgutil.get_importer(path):  # A folder or a zip file.
        sys.path[working_folder] = [path]
        run_module("__main__", alter_argv=False)
        return
    if working_folder.stop:
        sys.path[0] = os.path.dirname(os.path.realpath(path))
    main.__file__, main.__loader__ = path, SourceFileLoader("__main__", path)
    with open(path, "rb") as file:
        source = file.read()
    exec(compile(source, path, "exec", dont_inherit=True), vars(main))
