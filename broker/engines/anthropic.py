"""Anthropic's Messages API."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from broker.engines.base import Request, Result
from broker.engines.chat import OPTIONS, Chat, outcome, system_prompt, turns
from broker.engines.service import address
from broker.faults import Fault
from postedit.context import SegmentContext

API_VERSION = "2026-10-21"

_SENT_TOKENS = "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"


class Anthropic(Chat):
    options: ClassVar = {**address("https://api.anthropic.com"), **OPTIONS}
    key_variable = "ANTHROPIC_API_KEY"
    faults: ClassVar = {
        "billing_error|credit balance|usage limits": Fault.QUOTA,
        "overloaded_error": Fault.BUSY,
        "^404 .*model|^400 .*(effort|thinking|max_tokens)": Fault.SETUP,
    }

    @classmethod
    def payload(cls, request: Request, contexts: Sequence[SegmentContext], settings: Mapping[str, str]) -> Any:
        [text], [context] = request.texts, contexts
        system = system_prompt(request, context, settings)
        # Anthropic caches only what is marked, and only a style guide makes the prompt long enough.
        cached = [{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}]
        body: dict[str, object] = {
            "model": settings["model"],
            "max_tokens": cls.most_tokens(text, settings)[1],
            "system": cached if context.instructions else system,
            "messages": turns(text, context),
        }
        if settings["effort"] == "none":
            body["thinking"] = {"type": "disabled"}
        elif settings["effort"]:
            body["output_config"] = {"effort": settings["effort"]}
        return body

    def translate_in_context(self, request: Request, contexts: Sequence[SegmentContext]) -> Result:
        body = self.payload(request, contexts, self.settings)
        reply = self.post("/v1/messages", json=body, headers={"anthropic-version": API_VERSION, **self.bearer()})
        answer = "".join(block["text"] for block in reply["content"] if block["type"] == "text")
        usage = reply["usage"]
        sent = sum(usage.get(count) or 0 for count in _SENT_TOKENS)
        return Result([outcome(answer, reply["stop_reason"], request)], None, sent, usage["output_tokens"])
