"""A call in another process."""

import os
import signal
import subprocess
import sys
import time

import pytest

from postedit.errors import InputError
from postedit.files import UserFile
from server.core.child import call_in_child


def chatty(text):
    print("not the answer")
    return os.getpid(), text * 2


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def linger():
    print(os.getpid(), flush=True)
    time.sleep(60)


def test_the_answer_comes_from_another_process_whatever_that_prints():
    process, answer = call_in_child(60, chatty, "a" * 200_000)
    assert process != os.getpid() and answer == "a" * 400_000


def test_an_error_is_raised_here():
    with pytest.raises(InputError, match="the file is empty"):
        call_in_child(60, UserFile.of, "a.csv", b"")


@pytest.mark.parametrize(("seconds", "call"), [(60, [die]), (0.2, [time.sleep, 60])])
def test_nobody_waits_for_a_child_that_has_died_or_takes_too_long(seconds, call):
    began = time.monotonic()
    with pytest.raises(ChildProcessError):
        call_in_child(seconds, *call)
    assert time.monotonic() - began < 30


def test_the_child_does_not_outlive_a_server_that_is_killed():
    script = f"from {__name__} import call_in_child, linger; call_in_child(60, linger)"
    paths = {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, env=os.environ | paths) as parent:
        assert int(parent.stderr.readline())
        parent.kill()
        parent.communicate(timeout=30)  # the child shares the pipe, which closes once both have ended
