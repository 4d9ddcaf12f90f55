"""A Windows computer under Wine, with the real Windows builds of PowerShell, uv and Python."""

import os
import pty
import re
import select
import subprocess
import sys
import tty

from server.cat_tools.agent_wheel import FETCHED_PYTHON

USER = "Zoë de la Peña"
# Programs in Rust need this function, which Wine 8 has only under an older name.
_FORWARDER = "LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"
# Stands in for uv's own installer, which the script runs in a second PowerShell.
_FETCHING_UV = r"""function powershell {
    New-Item -ItemType Directory -Force $env:UV_UNMANAGED_INSTALL | Out-Null
    Copy-Item C:\uv\bin\uv.exe $env:UV_UNMANAGED_INSTALL
    $global:LASTEXITCODE = 0
}"""
_SILENT_SECONDS = 120


class Windows:
    """Python is conda-forge's build, which lies where uv would have put the one that it fetches."""

    def __init__(self, prefix):
        self.drive, self.user = prefix / "drive_c", prefix / "drive_c/users" / USER
        self.env = os.environ | {"WINEPREFIX": str(prefix), "USER": USER, "LC_ALL": "C.UTF-8", "WINEDEBUG": "-all"}
        self.env |= {"UV_PYTHON_INSTALL_DIR": r"C:\pythons", "UV_PYTHON_DOWNLOADS": "never", "TRYANDSEE_CAT_PORT": "0"}
        self.env |= {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
        # numpy needs Microsoft's C library, which comes with this Python. A crash must not wait for a debugger.
        self.env["WINEDLLOVERRIDES"] = "ucrtbase=n,b;winedbg.exe,winemenubuilder.exe="
        self.python = self.drive / f"pythons/cpython-{FETCHED_PYTHON}.0-windows-x86_64-none/python.exe"

    def set_up(self):
        without_add_ons = self.env | {"WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe="}
        subprocess.run(["wine", "winecfg", "-v", "win10"], env=without_add_ons, check=True)
        (forwarder := self.drive / "forwarder.def").write_text(_FORWARDER)
        library = self.drive / "windows/system32/bcryptprimitives.dll"
        if not library.exists():
            subprocess.run(["ld", "-m", "i386pep", "--shared", "-e", "0", forwarder, "-o", library], check=True)
        conda = ["micromamba", "create", "-y", "-q", "--platform", "win-64", "-c", "conda-forge", "-p"]
        subprocess.run([*conda, self.python.parent, f"python={FETCHED_PYTHON}", "powershell"], check=True)
        (self.python.parent / "DLLs/_wmi.pyd").unlink()  # it calls what Wine 8 lacks
        pip = [sys.executable, "-m", "pip", "install", "-q", "--platform", "win_amd64", "--only-binary", ":all:"]
        subprocess.run([*pip, "--target", self.drive / "uv", "uv"], check=True)
        self.cut_power()

    def cut_power(self):
        """Kills every program of this prefix."""
        subprocess.run(["wineserver", "-k"], env=self.env)
        subprocess.run(["wineserver", "-w"], env=self.env)

    def start(self, *command, streams=subprocess.PIPE):
        """Python under Wine takes pipes and terminals, but not this system's files."""
        options = {"stdin": streams, "stdout": streams, "stderr": streams, "start_new_session": True}
        return subprocess.Popen(["wine", *command], env=self.env, cwd=self.user, **options)

    def powershell(self, commands, answers=()):
        """Gives the exit code and the screen's text. Each answer is a prompt, and a function that gives the reply."""
        screen, terminal = pty.openpty()
        tty.setraw(terminal)
        words = self.python.parent / "powershell/pwsh.exe", "-NoProfile", "-Command", f"{_FETCHING_UV}\n{commands}"
        # PowerShell runs nothing without a console.
        with self.start(*words, streams=terminal) as process:
            shown, waiting, silent = b"", list(answers), 0
            while (ready := select.select([screen], [], [], 0.5)[0]) or process.poll() is None:
                silent = 0 if ready else silent + 0.5
                if silent > _SILENT_SECONDS:
                    self.cut_power()
                shown += os.read(screen, 4096) if ready else b""
                if waiting and waiting[0][0] in _text(shown):
                    os.write(screen, f"{waiting.pop(0)[1]()}\r".encode())
        os.close(screen)
        os.close(terminal)
        assert not waiting, _text(shown)
        return process.returncode, _text(shown)


def _text(shown):
    """Without escape sequences, and as one line: the console wraps lines, and moves the cursor for a space."""
    text = re.sub(r"\x1b\[\d*C", " ", shown.decode(errors="replace"))
    return " ".join(re.sub(r"\x1b\[[\d;?]*\w|\x1b\].*?\x07|\r\n?", "", text).split())
