"""The page's shell command, and the wheels that both installers rely on. The opt-in tests use the package index."""

import os
import re
import shlex
import subprocess
import sys
from contextlib import closing
from html import unescape

import pytest
from uv import find_uv_bin

from server.cat_tools.agent_wheel import FETCHED_PYTHON, PYTHONS, agent_wheel
from tests.cat_plugin.agent.desk import AgentProcess, stored_segments, until
from tests.harness import Translator, Visitor

WINDOWS = ["x86_64-pc-windows-msvc", "aarch64-pc-windows-msvc"]
OTHERS = ["x86_64-apple-darwin", "aarch64-apple-darwin", "x86_64-manylinux_2_28", "aarch64-manylinux_2_28"]


class Computer:
    """A user's home. Its curl reaches only the server, and gives a stand-in for uv's own installer."""

    def __init__(self, server, folder, curl):
        self.link = server.translator(server.project()).link
        self._install = unescape(
            re.search(r"<pre>(sh .*)</pre>", Visitor(server.url, self.link).get("/tools/").text)[1]
        )
        self.folder, self.home, self.agent = folder, folder / "Zoë's home", AgentProcess(folder / "agent")
        self.programs = self.home / ".local/share/tryandsee-cat-program"
        self.env = os.environ | {"HOME": str(self.home), "XDG_DATA_HOME": "", "UV_PYTHON_DOWNLOADS": "never"}
        self.env |= {"TRYANDSEE_CAT_FOLDER": str(self.agent.home.folder), "TRYANDSEE_CAT_PORT": "0"}
        self.env["PATH"] = f"{folder / 'bin'}{os.pathsep}{self.env['PATH']}"
        # So that uv trusts only what the script tells it to.
        self.env = {name: value for name, value in self.env.items() if not name.startswith("SSL_CERT_")}
        self.has("uv-installer", f'mkdir "$UV_UNMANAGED_INSTALL"; ln -s "{find_uv_bin()}" "$UV_UNMANAGED_INSTALL"')
        self.has(
            "curl",
            f"""case "$2" in
                {server.url}/*) exec {curl} "$@";;
                https://astral.sh/uv/install.sh) cp "{folder}/bin/uv-installer" "$4";;
                *) exit 6;;
            esac""",
        )

    def has(self, name, script):
        (path := self.folder / "bin" / name).parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o700)

    def run(self, command, **env):
        options = {"input": f"{self.link}\n", "env": self.env | env, "cwd": self.folder, "capture_output": True}
        return subprocess.run(command, shell=True, text=True, **options)

    def install(self, **env):
        return self.run(self._install, **env)


@pytest.fixture
def computer(server, tmp_path, program):
    computer = Computer(server, tmp_path, program("curl"))
    with closing(computer.agent):
        yield computer


@pytest.mark.parametrize("version, tried", [(PYTHONS[0], True), (PYTHONS[-1], True), ("3.10", False), ("3.15", False)])
def test_only_a_python_with_wheels_is_tried_and_a_failure_leaves_the_old_agent(computer, version, tried):
    """The old agent and the Python are stand-ins, and uv cannot be fetched."""
    computer.has("python3", f'[ "$1" = -c ] && exec echo {version}; echo "No venv." >&2; exit 1')
    computer.has("uv-installer", "exit 6")
    (old := computer.programs / "env/bin/tryandsee-cat").parent.mkdir(parents=True)
    old.touch()
    before = sorted(computer.programs.rglob("*"))
    done = computer.install()
    assert (done.returncode, "has changed nothing" in done.stderr, "No venv." in done.stderr) == (6, True, tried)
    assert sorted(computer.programs.rglob("*")) == before


@pytest.mark.optin
@pytest.mark.parametrize("route", ["own Python", "uv"])
def test_the_pages_command_installs_joins_and_updates(server, computer, route):
    if route == "uv":
        found = subprocess.run([find_uv_bin(), "python", "find", FETCHED_PYTHON], capture_output=True, text=True)
        python = found.stdout.strip() or pytest.skip(f"needs Python {FETCHED_PYTHON}, as uv is not to fetch it")
        computer.has(f"python{FETCHED_PYTHON}", f'exec {shlex.quote(python)} "$@"')
    computer.has("python3", "exit 127" if route == "uv" else f'exec {shlex.quote(sys.executable)} "$@"')
    done = computer.install()
    assert "job.csv: 0 of 20 segments confirmed" in done.stdout, done.stderr
    assert ("\nuv = " in (computer.programs / "env/pyvenv.cfg").read_text()) == (route == "uv")
    assert (computer.home / ".omegat/plugins/tryandsee.jar").exists()
    assert not list(computer.programs.rglob("polars"))
    [release], address = computer.programs.glob("release-*"), computer.agent.home.address()

    failed = computer.install(PIP_NO_INDEX="1", UV_OFFLINE="1", UV_NO_CACHE="1")
    assert failed.returncode and "has changed nothing" in failed.stderr
    assert (list(computer.programs.glob("release-*")), computer.agent.home.address()) == ([release], address)
    editor = Translator(computer.link, address.url)
    editor.post_edit(editor.segments()[0]["id"], lambda _: "Dazwischen.")
    assert computer.run('"$HOME/.local/bin/tryandsee-cat" export').returncode == 0
    assert "Dazwischen." in (computer.folder / "delivery/job.csv").read_text()

    assert "job.csv: 1 of 20 segments confirmed" in computer.install().stdout
    assert not release.exists() and computer.agent.home.address() != address
    until(lambda: stored_segments(server)[0].target == "Dazwischen.")


@pytest.mark.optin
@pytest.mark.parametrize(
    "platform, python",
    [*((platform, FETCHED_PYTHON) for platform in WINDOWS), *((one, python) for one in OTHERS for python in PYTHONS)],
)
def test_every_python_that_an_installer_can_pick_has_wheels(tmp_path, platform, python):
    (wheel := tmp_path / agent_wheel().name).write_bytes(agent_wheel().data)
    target = "--python-platform", platform, "--python-version", python, "--python", sys.executable
    command = find_uv_bin(), "--system-certs", "pip", "compile", "--only-binary", ":all:", *target, "-"
    done = subprocess.run(command, input=str(wheel), cwd=tmp_path, capture_output=True, text=True)
    assert "pystemmer==" in done.stdout, done.stderr
