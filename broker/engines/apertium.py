"""Apertium on this machine, kept running: loading its dictionaries takes far longer than a sentence.

Texts go in its stream format (wiki.apertium.org/wiki/Apertium_stream_format), each ended by a null byte.
"""

import os
import re
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import ClassVar

import langcodes

from broker.engines.base import Engine, Limits, Request, Result, Setting
from broker.faults import Fault, ServiceError
from broker.markup import Markup
from postedit.languages import base_language

_RESERVED = re.compile(r"[\\\[\]^$/<>@{}]")
_FORMATTING = re.compile(r"((?:<[^<>]*>|&\w+;|[~\t\r\n])+)")
_SPACING = re.compile(r"([~\t\r\n]+)")
_SENTENCE_END = ".[]"
_PAIR = re.compile(r"[a-z]{2,3}-[a-z]{2,3}(_\w+)?")
_OWN_CODES = {**dict.fromkeys(("bs", "cnr", "hr", "sr"), "hbs"), "ms": "zlm", "no": "nob"}
_VARIANTS = {"bs": "BS", "hr": "HR", "sr": "SR", "en-US": "US", "pt-BR": "BR"}


class Apertium(Engine):
    options: ClassVar = {
        "mode": Setting("A mode that `apertium -l` lists, such as spa-eng_US. By default the pair's.", form="word"),
        "via": Setting("A language to translate through, where no direct pair exists.", form="word"),
        "directory": Setting("A folder of language data, as for `apertium -d`.", administrator=True),
    }
    limits = Limits(texts=200, size=16_000, unit="bytes")  # with escapes, a batch still fits a pipe's buffer
    concurrency = 1
    markup = Markup.XML

    def __init__(self, settings: Mapping[str, str]) -> None:
        super().__init__(settings)
        # The `apertium` script holds each answer back until more text comes, so we run the mode as it would.
        if not (program := shutil.which("apertium-wblank-mode")):
            raise ServiceError(Fault.SETUP, "Apertium is not installed. On Debian: apt install apertium-eng-spa")
        self._program = program
        self._modes = Path(settings["directory"] or Path(program).resolve().parents[1] / "share/apertium", "modes")
        self._pipelines: dict[str, subprocess.Popen[bytes]] = {}
        self._lock = threading.Lock()

    @classmethod
    def language(cls, tag: str, *, target: bool) -> str:
        return apertium_code(tag, target=target)

    def translate(self, request: Request) -> Result:
        via = self.settings["via"]
        route = filter(None, [request.source, via and apertium_code(via, target=False), request.target])
        streams = [_to_stream(text, request.marked) for text in request.texts]
        with self._lock:
            for mode in [self._mode(*step) for step in pairwise(route)]:
                streams = self._run(mode, streams)
        return Result([_from_stream(stream) for stream in streams])

    def close(self) -> None:
        for mode in list(self._pipelines):
            self._stop(mode)

    def _mode(self, source: str, target: str) -> str:
        """The one that is chosen, or else the target's variant where it has one."""
        language, _, variant = target.partition("_")
        # Older pairs are named with two letters, newer ones with three.
        names = [f"{source}-{language}", f"{_two_letters(source)}-{_two_letters(language)}"]
        chosen, installed = self.settings["mode"], sorted(path.stem for path in self._modes.glob("*.mode"))
        if chosen and chosen not in installed:
            raise ServiceError(
                Fault.LANGUAGE, f"{chosen} is not installed. Installed: {', '.join(installed) or 'none'}."
            )
        if chosen.partition("_")[0] in names:
            return chosen
        if chosen and not self.settings["via"]:
            if _PAIR.fullmatch(chosen):
                cure = "If Apertium has other codes for these languages, set source_code and target_code."
                raise ServiceError(Fault.LANGUAGE, f"{chosen} is not an installed mode for {names[0]}. {cure}")
            return chosen
        if mode := next((name for name in [*(f"{it}_{variant}" for it in names), *names] if name in installed), None):
            return mode
        raise ServiceError(Fault.LANGUAGE, f"Apertium has no {names[0]}. Installed: {', '.join(installed) or 'none'}.")

    def _run(self, mode: str, streams: list[str]) -> list[str]:
        if mode not in self._pipelines:
            script = subprocess.check_output([self._program, "-z", self._modes / f"{mode}.mode"], text=True)
            self._pipelines[mode] = subprocess.Popen(
                ["bash", "-c", script, "apertium", "-n"],  # -n leaves unknown words unmarked
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                env=os.environ | {"LC_ALL": "C.UTF-8"},
                start_new_session=True,
            )
        pipeline, answers = self._pipelines[mode], bytearray()
        assert pipeline.stdin and pipeline.stdout
        start, timeout_seconds = time.monotonic(), float(self.settings["timeout"])
        watchdog = threading.Timer(timeout_seconds, _kill, [pipeline])
        watchdog.daemon = True
        watchdog.start()
        try:
            pipeline.stdin.write("".join(f"{stream}\0" for stream in streams).encode())
            while answers.count(b"\0") < len(streams):
                if not (chunk := pipeline.stdout.read(2**16)):
                    raise BrokenPipeError
                answers += chunk
        except (OSError, ValueError):
            self._stop(mode)
            fault = Fault.TIMEOUT if time.monotonic() - start >= timeout_seconds else Fault.DOWN
            raise ServiceError(fault, "Apertium was restarted.") from None
        finally:
            watchdog.cancel()
        return answers.decode().split("\0")[:-1]

    def _stop(self, mode: str) -> None:
        if pipeline := self._pipelines.pop(mode, None):
            with pipeline:
                _kill(pipeline)


def apertium_code(tag: str, *, target: bool) -> str:
    """Three letters, and for a target any variant that Apertium is known to have, as in por_BR."""
    base = base_language(tag)
    code = _OWN_CODES.get(base) or langcodes.get(base).to_alpha3()
    variant = _VARIANTS.get(f"{base}-{langcodes.get(tag).territory}") or _VARIANTS.get(base)
    return f"{code}_{variant}" if target and variant else code


def _two_letters(code: str) -> str:
    if code == "hbs":
        return "sh"
    return base_language(langcodes.standardize_tag(code, macro=True)) if langcodes.tag_is_valid(code) else code


def _kill(pipeline: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError):
        os.killpg(pipeline.pid, signal.SIGTERM)


def _to_stream(text: str, marked: bool) -> str:
    """Apertium passes on whatever stands in square brackets."""
    parts = [_RESERVED.sub(r"\\\g<0>", part) for part in (_FORMATTING if marked else _SPACING).split(text)]
    return "".join(f"[{part}]" if place % 2 else part for place, part in enumerate(parts)) + _SENTENCE_END


def _from_stream(stream: str) -> str:
    return re.sub(r"\\(.)|\.?\[\]|[\[\]]", lambda found: found[1] or "", stream)
