"""A real OmegaT on a virtual screen, driven by its keyboard."""

import os
import subprocess
import sys
import zipfile
from contextlib import ExitStack, contextmanager
from io import BytesIO

from cat_plugin.omegat.build import DEBIAN_OMEGAT
from tests.cat_plugin.agent.desk import until
from tests.harness import Visitor

PREFERENCES = """<?xml version="1.0" encoding="UTF-8"?>
<omegat><preference version="1.0">
<project_files_show_on_load>false</project_files_show_on_load>
<automatically_check_version>false</automatically_check_version>
<screen_x>0</screen_x><screen_y>0</screen_y><screen_width>1200</screen_width><screen_height>640</screen_height>
</preference></omegat>"""
MENU = ["Discard Proposal", "Finish File", "Unlock File", "Finish Project"]


def unpack_package(server, link, folder):
    """Downloads the translator's OmegaT project and gives its path."""
    package = zipfile.ZipFile(BytesIO(Visitor(server.url, link).get("/tools/omegat.zip").content))
    package.extractall(folder)
    return folder / package.namelist()[0].partition("/")[0]


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


class Desktop(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.config = folder / "omegat-config"
        self.config.mkdir()
        (self.config / "omegat.prefs").write_text(PREFERENCES)
        self.log = self.enter_context((folder / "omegat.log").open("w"))
        screen = ["-screen", "0", "1200x640x24", "-nolisten", "tcp"]
        xvfb = self.enter_context(running("Xvfb", "-displayfd", "1", *screen, stdout=subprocess.PIPE, stderr=self.log))
        self.env = os.environ | {"DISPLAY": f":{int(xvfb.stdout.readline())}", "HOME": str(folder), "LANG": "C.UTF-8"}
        self._start("openbox")

    def _start(self, *command):
        return self.enter_context(running(*command, env=self.env, stdout=self.log, stderr=self.log))

    def install_plugin(self, agent_folder):
        agent = [sys.executable, "-m", "cat_plugin", "--folder", agent_folder, "--port", "0"]
        subprocess.run([*agent, "install-omegat", "--config-dir", self.config], check=True, capture_output=True)

    def open(self, project, java_options=("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")):
        java = ["java", *java_options, f"-Duser.home={self.env['HOME']}", "-jar", DEBIAN_OMEGAT]
        self.omegat = self._start(*java, f"--config-dir={self.config}", project)

    def xdotool(self, *words):
        return subprocess.run(["xdotool", *words], env=self.env, capture_output=True, text=True).stdout.strip()

    def press(self, *keys):
        self.xdotool("key", "--delay", "40", *keys)

    def append(self, text, delay_ms=30):
        self.press("End")
        self.type(text, delay_ms)

    def type(self, text, delay_ms=30):
        self.xdotool("type", "--delay", str(delay_ms), text)

    def wait_for_window(self, title):
        until(lambda: self.xdotool("getactivewindow", "getwindowname").startswith(title), f"the window {title}")

    def answer(self, button=0):
        """Presses a button of the plugin's dialog, counted from the left."""
        self.wait_for_window("tryandsee")
        self.xdotool("sleep", "0.3")
        self.press(*["Tab"] * (button + 1), "space")

    def quit(self):
        self.press("ctrl+q")
        until(lambda: self.omegat.poll() is not None or self.press("alt+y"), "OmegaT to quit")

    def choose(self, item):
        self.wait_for_window("OmegaT")
        self.xdotool("sleep", "0.3")
        self.press("F10", "Left", *["Down"] * (MENU.index(item) + 1), "Return")
