"""Starts the one JVM of this process, and calls into it."""

import functools
import os
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jnius_config
from jnius_config.env import get_java_setup

from . import _extras

_OPTIONS = (
    "-Xrs",  # Leaves Ctrl-C to Python.
    "--enable-native-access=ALL-UNNAMED",
    "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",  # Spark needs it.
)
_INSTALL_JAVA = (
    "Jarosite needs a JDK, version 17 or later. Install one, such as openjdk-17-jdk-headless with"
    " apt or openjdk with Homebrew or conda, and put its java on the PATH or set JAVA_HOME."
)

# A subclass comes before its parent.
_EXCEPTIONS: dict[str, type[Exception]] = {
    "java.lang.IndexOutOfBoundsException": IndexError,
    "java.lang.IllegalArgumentException": ValueError,
    "java.lang.ArithmeticException": ArithmeticError,
    "java.lang.UnsupportedOperationException": NotImplementedError,
    "java.lang.OutOfMemoryError": MemoryError,
    "java.io.IOException": OSError,
    "java.io.UncheckedIOException": OSError,
    "java.lang.Throwable": RuntimeError,
}

_starting = threading.RLock()
_process: int | None = None
_thread = threading.local()


def start(*options: str, classpath: Iterable[str | os.PathLike[str]] = ()) -> None:
    """Starts the JVM with options such as ``-Xmx2g``, and with further jars or ``folder/*``.

    Without this call the JVM starts on first use. A process can start only one.
    """
    global _process
    if isinstance(classpath, str):
        raise TypeError("classpath wants a list of paths, got one string")
    with _starting:
        if jnius_config.vm_running:
            raise RuntimeError(
                "the JVM is already running: call jarosite.start() before any other use of"
                " Jarosite, and before importing jnius"
            )
        try:
            get_java_setup().get_jnius_lib_location()
        except Exception as error:  # pyjnius raises nothing narrower.
            raise RuntimeError(_INSTALL_JAVA) from error
        jnius_config.add_options(*_OPTIONS, *options)
        jnius_config.add_classpath(
            *(os.fspath(entry) for entry in classpath),
            *filter(None, os.environ.get("CLASSPATH", "").split(os.pathsep)),
            *map(str, _extras.jars()),
            *map(str, sorted(Path(__file__).with_name("jars").glob("*.jar"))),
        )
        try:
            import jnius  # noqa: F401  Importing it starts the JVM.
        except SystemError as error:
            raise RuntimeError(
                f"the JVM did not start with the options {list(options)}. {_INSTALL_JAVA}"
            ) from error
        _process = os.getpid()


def is_running() -> bool:
    """Tells whether this very process has started the JVM, which does not survive a fork."""
    return _process == os.getpid()


def autoclass(name: str) -> Any:
    """Returns pyjnius's class for a full Java name, and starts the JVM if need be."""
    _enter()
    return _find(name)


def call(owner: str, method: str, *arguments: object) -> Any:
    """Calls a static method in ``dev.jarosite.python``, and raises its failure as Python would."""
    static = getattr(autoclass(f"dev.jarosite.python.{owner}"), method)
    import jnius

    try:
        return static(*arguments, pass_by_reference=False)
    except jnius.JavaException as error:
        raise _translated(error) from error


@functools.cache
def _find(name: str) -> Any:
    import jnius

    # pyjnius reflects through instance methods, which are not safe among threads.
    with _starting:
        return jnius.autoclass(name)


def _translated(error: Any) -> Exception:
    import jnius

    with _starting:
        thrown = jnius.find_javaclass(error.classname or "java.lang.Throwable")
        kind = next(
            python
            for java, python in _EXCEPTIONS.items()
            if jnius.find_javaclass(java).isAssignableFrom(thrown)
        )
    return kind(error.innermessage or error.classname or str(error))


def _enter() -> None:
    if not is_running():
        with _starting:
            if _process is None:
                start()
        if not is_running():
            raise RuntimeError(
                "a JVM does not survive fork(): use multiprocessing's 'spawn' method"
            )
    if not hasattr(_thread, "attachment"):
        _thread.attachment = _Attachment()


class _Attachment:
    """Detaches a thread from the JVM as it ends. pyjnius attaches threads and leaves them so."""

    def __init__(self) -> None:
        import jnius

        self._detach = jnius.detach
        self._is_main = threading.current_thread() is threading.main_thread()
        self._current = threading.get_ident
        self._owner = self._current()

    def __del__(self) -> None:
        if not self._is_main and self._current() == self._owner:
            self._detach()
