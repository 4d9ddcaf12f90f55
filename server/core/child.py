"""Makes one call in a new process.

Unlike one of `multiprocessing`, it imports only what the call needs, and each process notices the other's death.
"""

import gc
import os
import pickle
import sys
import threading
import traceback
from collections.abc import Callable
from subprocess import PIPE, Popen
from typing import IO, Any, TypeVar, cast

_Result = TypeVar("_Result")


def call_in_child(longest_seconds: float, function: Callable[..., _Result], *arguments: Any) -> _Result:
    """What the function returns or raises. ChildProcessError if the process is killed, or takes too long."""
    call, paths = pickle.dumps((function, arguments)), {"PYTHONPATH": os.pathsep.join(sys.path)}
    with Popen([sys.executable, "-P", "-m", __name__], stdin=PIPE, stdout=PIPE, env=os.environ | paths) as child:
        to_child, from_child = cast(IO[bytes], child.stdin), cast(IO[bytes], child.stdout)
        limit = threading.Timer(longest_seconds, child.kill)
        limit.daemon = True
        limit.start()
        try:
            to_child.write(call)
            to_child.flush()
            result, error = pickle.load(from_child)
        except (EOFError, pickle.UnpicklingError, BrokenPipeError):
            raise ChildProcessError("A build was killed, or took too long.") from None
        finally:
            limit.cancel()
    if error:
        raise error
    return cast(_Result, result)


def _answer() -> None:
    gc.disable()  # modules and millions of rows hold no garbage to collect
    to_parent = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what is printed must not pass for the answer
    outcome: tuple[object, Exception | None]
    try:
        function, arguments = pickle.load(sys.stdin.buffer)
        threading.Thread(target=_end_with_parent, daemon=True).start()
        outcome = function(*arguments), None
    except Exception as error:
        error.add_note("".join(traceback.format_tb(error.__traceback__)))
        outcome = None, error
    pickle.dump(outcome, to_parent)
    to_parent.flush()
    os._exit(0)  # without freeing each object first


def _end_with_parent() -> None:
    """The pipe closes when the parent dies."""
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    _answer()
