"""A stand-in for OmegaT and the jar, which sends a real agent the signals that they send.

Its 3.6 ways are those that the tests with the real program see. Its 6.0 ways come from that release's source code.
"""

import secrets
from urllib.parse import unquote

import requests

from tests.cat_plugin.agent.desk import until


class OmegaT:
    def __init__(self, agent, sources, version="3.6", target_lang="DE-DE", folder="/projects/pumps/", file="job.xlf"):
        self.agent, self.sources, self.version = agent, sources, version
        self.project = {"folder": str(folder), "target_lang": target_lang}
        self.entries = [{"number": n, "file": file, "source": source} for n, source in enumerate(sources, 1)]
        self.defaults, self.alternatives = {}, {}
        self.ms, self.entry, self.field = 0, 1, self._placeholder(1)
        self.locked, self.status, self.menu, self.dialogs = False, "", [], []
        self.connected = False

    def read_targets(self, targets, equal_to_source=True):
        """Opens a bilingual file, as 6.0 does XLIFF: its targets fill, with no date, what has no translation yet."""
        imported = {}
        for entry, (source, target) in enumerate(zip(self.sources, targets, strict=True), 1):
            if not target or (target == source and not equal_to_source):
                continue
            if not self.defaults.get(source, [None])[0]:
                self.defaults[source], imported[source] = (target, 0), target
            elif imported.get(source, target) != target:
                self.alternatives[entry] = (target, 0)
        self.field = self.stored(self.entry) or self._placeholder(self.entry)
        return self

    def connect(self, agree=True):
        self.run, self.batch, self.reported, self.connected = secrets.token_hex(8), 0, {}, True
        self._post([])
        loaded = self._signal("loaded", entries=self.entries, stored=self._changes(), **self.project)
        self._post([loaded, self._signal("activated", entry=self.entry, field=self.field, stored=[])])
        if agree and self.dialogs:
            self.choose(self.dialogs.pop()[1])
        return self

    def send(self, kind, **fields):
        if self.connected:
            self._post([self._signal(kind, **fields)])

    def wait(self, ms):
        self.ms += ms
        self.send("tick")

    def type(self, field, key="pressed A", cause="KeyEvent"):
        self.ms += 100
        if key:
            self.send("pressed", key=key)
        if not self.locked:
            self.field = field
            self.send("changed", field=field, cause=cause)

    def enter(self, after_ms=3000):
        self.ms += after_ms
        self.send("pressed", key="pressed ENTER")
        self.goto(self.entry % len(self.sources) + 1)

    def goto(self, entry):
        """Stores the field, whether or not it was touched, and gives it to the repetitions."""
        source = self.sources[self.entry - 1]
        if self.field != (self.stored(self.entry) or source):
            self.store(self.entry, self.field if self.field != source else "")
        self.entry, self.field = entry, self.stored(entry) or self._placeholder(entry)
        self._activate()

    def save(self):
        self.send("menu", command="projectSaveMenuItem")
        self.goto(self.entry)

    def choose(self, command):
        self.send("scanned", stored=self._changes())
        self.send("chosen", command=command)

    def stored(self, entry):
        return self._translation(entry)[0]

    def store(self, entry, text, default=True):
        self.ms += 1
        if default and entry not in self.alternatives:
            self.defaults[self.sources[entry - 1]] = (text or None, self._clock())
        elif text:
            self.alternatives[entry] = (text, self._clock())
        else:
            self.alternatives.pop(entry, None)

    def _translation(self, entry):
        return self.alternatives.get(entry) or self.defaults.get(self.sources[entry - 1], (None, 0))

    def _placeholder(self, entry):
        return self.sources[entry - 1] if self.version == "3.6" else ""

    def _clock(self):
        return 1_798_000_000_000 + self.ms

    def _signal(self, kind, **fields):
        return {"kind": kind, "at": self._clock(), "ms": self.ms, **fields}

    def _activate(self):
        if self.connected:
            self.send("activated", entry=self.entry, field=self.field, stored=self._changes())

    def _changes(self):
        changed = [n for n in range(1, len(self.sources) + 1) if self.stored(n) != self.reported.get(n)]
        self.reported |= {n: self.stored(n) for n in changed}
        return [{"entry": n, "text": self.stored(n), "changed": self._translation(n)[1]} for n in changed]

    def _post(self, signals):
        url, key = self.agent.home.address()
        body = {"run": self.run, "batch": self.batch, "signals": signals}
        response = requests.post(f"{url}/omegat/signals", json=body, headers={"Authorization": f"Bearer {key}"})
        assert response.ok, response.text
        self.batch += 1
        for line in response.text.splitlines():
            self._obey(*map(unquote, line.split(" ")))

    def _obey(self, name, *words):
        if name == "replace" and (int(words[0]), words[1]) == (self.entry, self.field) and not self.locked:
            self.field = words[2]
            self.send("replaced", field=self.field)
        elif name == "store":
            redraw = self.field in (
                [self.stored(self.entry)] if self.stored(self.entry) else ["", self.sources[self.entry - 1]]
            )
            for entry, old, new, default in zip(*[iter(words[1:])] * 4, strict=True):
                if (redraw or int(entry) != self.entry) and old == (self.stored(int(entry)) or ""):
                    self.store(int(entry), new, default == "True")
            if redraw:
                self.field = self.stored(self.entry) or self._placeholder(self.entry)
            self._activate()
        elif name == "lock":
            self.locked = words[0] == "True"
        elif name == "status":
            self.status = words[0]
        elif name == "menu":
            self.menu = list(words[::4])
        elif name == "ask":
            self.dialogs.append(words)
        elif name == "goto":
            self.goto(int(words[0]))

    def until(self, condition):
        until(lambda: condition() or self.send("tick"))
