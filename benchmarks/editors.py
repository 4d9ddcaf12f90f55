"""Simulated translators, whose editors make the calls of `cat_plugin/editor/static` at the same moments."""

import asyncio
import json
import random
import time
from collections import defaultdict
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from postedit.protocol import PREFIX
from tests.harness import Translator

EDITS_A_VISIT = 38
PAUSES_A_VISIT = 8
"""One after each word. The editor checks the field at each."""
SECONDS_A_SEGMENT = 30  # about 1,000 words an hour on the eight-word sample sentences

_ASK_AGAIN_SECONDS, _BACK_OFF, _LONGEST_WAIT_SECONDS, _SECONDS_A_PLACE = 0.25, 0.5, 60, 5  # as in proposals.js
_PATIENCE_SECONDS = 5  # as in desk.js
_IDLE_CONNECTION_SECONDS = 100  # the server closes one after 120


class Connections:
    """One browser's. They stay open, and another is made when all are in use."""

    def __init__(self, translator: Translator) -> None:
        self._address, self._token = urlsplit(translator.url), translator.link.partition("#")[2]
        self._idle: list[tuple[asyncio.StreamReader, asyncio.StreamWriter, float]] = []

    async def call(self, path: str, body: object = None) -> Any:
        if self._idle and time.monotonic() - self._idle[-1][2] < _IDLE_CONNECTION_SECONDS:
            reader, writer, _ = self._idle.pop()
        else:
            reader, writer = await asyncio.open_connection(self._address.hostname, self._address.port)
        data = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body).encode()
        head = f"{'POST' if data else 'GET'} {PREFIX}{path} HTTP/1.1\r\nHost: {self._address.netloc}\r\n"
        writer.write(
            f"{head}Authorization: Bearer {self._token}\r\nContent-Length: {len(data)}\r\n\r\n".encode() + data
        )
        headers = await reader.readuntil(b"\r\n\r\n")
        reply = json.loads(await reader.readexactly(int(headers.partition(b"Content-Length:")[2].split()[0])))
        self._idle.append((reader, writer, time.monotonic()))
        if headers.split()[1] != b"200" or (isinstance(reply, dict) and reply.get("rejected")):
            raise RuntimeError(reply)
        return reply

    def close(self) -> None:
        while self._idle:
            self._idle.pop()[1].close()


def visit(translator: Translator, proposal: dict[str, Any]) -> list[dict[str, Any]]:
    """How much is changed does not depend on the engine, so the race goes on."""
    event, segment = translator.event, proposal["segment"]
    return [
        event("open", segment, draw=proposal["draw"]),
        *(event("edit", segment, random.randint(100, 900), length=40 + n) for n in range(EDITS_A_VISIT)),
        event("close", segment, 900, text=proposal["text"][: random.randint(25, 45)] + " gut.", confirmed=True),
    ]


class Tally:
    def __init__(self) -> None:
        self.seconds = defaultdict[str, list[float]](list)
        self.errors: list[BaseException] = []
        self.without_proposal = 0


class Editor:
    def __init__(self, translator: Translator, tally: Tally) -> None:
        self._translator, self._tally, self._connections = translator, tally, Connections(translator)
        self._held: dict[int, tuple[int, dict[str, Any]]] = {}
        self._ahead: list[int] = []
        self._waiting: int | None = None
        self._epoch, self._cursor, self._mark = None, "", ""
        self._hurried, self._arrived = asyncio.Event(), asyncio.Event()
        self._checking_field, self._field = asyncio.Lock(), ""

    async def work(self, after_seconds: float) -> None:
        """Open the job, and translate until cancelled."""
        await asyncio.sleep(after_seconds)
        try:
            async with asyncio.TaskGroup() as tasks:
                job = await self._call("/job")
                tasks.create_task(self._follow(await self._ask_changes()))
                tasks.create_task(self._call("/assist/help", {"source": ""}))
                segments = (await self._call(f"/files/{job['files'][0]['id']}", name="/files"))["segments"]
                own = [segment for segment in segments if segment.get("editable", True)]
                tasks.create_task(self._keep_proposals())
                for place, segment in enumerate(own):
                    self._ahead = [later["id"] for later in own[place + 1 : place + 1 + job["look_ahead"]]]
                    await self._translate(segment, own[place - 1] if place else None, tasks)
        except* Exception as errors:
            self._tally.errors += errors.exceptions
        finally:
            self._connections.close()

    async def _translate(self, segment: dict[str, Any], last: dict[str, Any] | None, tasks: asyncio.TaskGroup) -> None:
        """Confirming one segment opens the next, so the calls of both go out together."""
        sending = tasks.create_task(self._send(last["events"] if last else []))
        if last:
            tasks.create_task(self._check(last, last["events"][-1]["text"]))
        tasks.create_task(self._help(segment, sending))
        self._hurried.set()
        if segment["id"] not in self._held:
            await self._wait_for(segment["id"])
            tasks.create_task(self._help(segment, sending))
        _, proposal = self._held.pop(segment["id"], (0, {"segment": segment["id"], "draw": None, "text": ""}))
        self._tally.without_proposal += 0 if proposal["draw"] else 1
        if proposal["text"]:
            tasks.create_task(self._check_field(segment, proposal["text"]))
        seconds = SECONDS_A_SEGMENT * random.uniform(0.5, 1.5)
        for pause in range(PAUSES_A_VISIT):
            await asyncio.sleep(seconds / (PAUSES_A_VISIT + 1))
            tasks.create_task(self._check_field(segment, proposal["text"] + "." * (pause + 1)))
        await asyncio.sleep(seconds / (PAUSES_A_VISIT + 1))
        segment["events"] = visit(self._translator, proposal)

    async def _wait_for(self, segment: int) -> None:
        start, self._waiting = time.monotonic(), segment
        self._arrived.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                await self._arrived.wait()
        self._waiting = None
        self._tally.seconds["waiting"].append(time.monotonic() - start)

    async def _keep_proposals(self) -> None:
        delay: float | None = None
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(delay):  # `wait_for` can swallow the cancellation that ends a run
                    await self._hurried.wait()
                hurried_at = time.monotonic()
            self._hurried.clear()
            now, delay = self._waiting, None
            wanted = list(filter(self._lacks, self._ahead))
            if now or wanted:
                body = {"segments": [now, *wanted] if now else wanted, "now": now}
                reply = await self._call("/proposals", body, name="now" if now else "")
                self._epoch = reply["epoch"]
                self._held |= {proposal["segment"]: (reply["epoch"], proposal) for proposal in reply["proposals"]}
                if self._waiting in self._held:
                    self._waiting = None
                    self._arrived.set()
                place = next((place for place, id_ in enumerate(self._ahead) if self._lacks(id_)), 0)
                unhurried = max(_BACK_OFF * (time.monotonic() - hurried_at), _SECONDS_A_PLACE * place)
                unhurried = max(min(unhurried, _LONGEST_WAIT_SECONDS), reply["wait_seconds"])
                delay = max(_ASK_AGAIN_SECONDS, 0 if self._waiting else unhurried)

    def _lacks(self, segment: int) -> bool:
        return segment not in self._held or self._held[segment][0] != self._epoch

    async def _send(self, events: list[dict[str, Any]]) -> None:
        if events:
            receipt = await self._call("/events", {"events": events, "mark": self._mark})
            self._mark = receipt["mark"]
            self._see(receipt["epoch"])

    async def _follow(self, wait_seconds: float) -> None:
        while True:
            await asyncio.sleep(wait_seconds)
            wait_seconds = await self._ask_changes()

    async def _ask_changes(self) -> float:
        changes = await self._call("/changes", {"cursor": self._cursor, "mark": self._mark})
        self._cursor = changes["cursor"]
        self._see(changes["epoch"])
        return float(changes["wait_seconds"])

    def _see(self, epoch: Any) -> None:
        if epoch != self._epoch:
            self._epoch = epoch
            self._hurried.set()

    async def _help(self, segment: dict[str, Any], sending: asyncio.Task[None]) -> None:
        await sending
        await self._call("/assist/help", {"source": segment["source"], "text": ""})

    async def _check_field(self, segment: dict[str, Any], text: str) -> None:
        """As in checks.js: one at a time, and only the newest text."""
        self._field = text
        async with self._checking_field:
            if text == self._field:
                await self._check(segment, text)

    async def _check(self, segment: dict[str, Any], text: str) -> None:
        drafts = [{"source": segment["source"], "target": text, "repetition": 0}]
        await self._call("/assist/checks", {"source_lang": "en", "target_lang": "de", "segments": drafts})

    async def _call(self, path: str, body: object = None, name: str = "") -> Any:
        start = time.monotonic()
        reply = await self._connections.call(path, body)
        self._tally.seconds[name or path].append(time.monotonic() - start)
        return reply
