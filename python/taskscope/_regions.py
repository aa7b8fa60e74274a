"""Regions and counters, through libtaskscope."""

import ctypes
import functools
import inspect
import os
from typing import Any, Callable, TypeVar, Union, cast, overload

from . import _installation

_Function = TypeVar("_Function", bound=Callable[..., Any])
_RECORDER = "libtaskscope.so.1"


@functools.lru_cache(maxsize=None)
def _recorder() -> ctypes.PyDLL:
    """PyDLL keeps the GIL during a call, so that marking a region does not make threads switch."""
    try:
        # `taskscope run` has loaded its own, and that may be of another installation.
        library = ctypes.PyDLL(_RECORDER, os.RTLD_NOLOAD)
    except OSError:
        library = ctypes.PyDLL(str(_installation.library(_RECORDER)))
    library.taskscope_intern.argtypes = [ctypes.c_char_p]
    library.taskscope_intern.restype = ctypes.c_uint32
    library.taskscope_counter.argtypes = [ctypes.c_uint32, ctypes.c_double]
    for function in (library.taskscope_counter, library.taskscope_region_begin, library.taskscope_region_end):
        function.restype = None
    return library


@functools.lru_cache(maxsize=4096)
def _intern(name: str) -> int:
    return int(_recorder().taskscope_intern(name.encode("utf-8", "backslashreplace")))


class Region:
    """A context manager and a decorator. It holds no state, so it may be entered again, and by several threads."""

    __slots__ = ("_name", "_begin", "_end")

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError(f"a region's name is a str, not {type(name).__name__}")
        recorder = _recorder()
        self._name = _intern(name)
        self._begin = recorder.taskscope_region_begin
        self._end = recorder.taskscope_region_end

    def __enter__(self) -> None:
        self._begin(self._name)

    def __exit__(self, *exception: object) -> None:
        self._end()

    def __call__(self, function: _Function) -> _Function:
        suspending = (inspect.isgeneratorfunction, inspect.iscoroutinefunction, inspect.isasyncgenfunction)
        if any(test(function) for test in suspending):
            raise TypeError(f"{function!r} returns before it does its work; mark a region between its yields or awaits")
        name, begin, end = self._name, self._begin, self._end

        @functools.wraps(function)
        def marked(*arguments: Any, **keywords: Any) -> Any:
            begin(name)
            try:
                return function(*arguments, **keywords)
            finally:
                end()

        return cast(_Function, marked)


@overload
def region(subject: str) -> Region:
    ...


@overload
def region(subject: _Function) -> _Function:
    ...


def region(subject: Union[str, Callable[..., Any]]) -> Any:
    """`with region("solve"):`, `@region("solve")`, or `@region` for the function's own name."""
    if callable(subject):
        return Region(getattr(subject, "__qualname__", type(subject).__name__))(subject)
    return Region(subject)


def counter(name: str, value: float) -> None:
    """The counter has this value from now on."""
    _recorder().taskscope_counter(_intern(name), value)
