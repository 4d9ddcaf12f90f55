"""A neural model on this machine, from a folder or a model hub, run by CTranslate2."""

import json
from collections.abc import Mapping
from typing import Any, ClassVar

import langcodes

from broker.engines.base import Engine, Limits, Request, Result, Setting, Unusable, missing_extra
from broker.faults import Fault, ServiceError
from broker.markup import Markup
from postedit.languages import base_language

MAX_TOKENS = 512


class CTranslate2(Engine):
    options: ClassVar = {
        "model": Setting("A folder, or a name on the model hub.", required=True, administrator=True),
        "pair": Setting("What the model translates, such as en-de. T5 models say so themselves.", form="word"),
        "target_token": Setting(
            "For a model of several targets: deu for >>deu<<. By default the target's.", form="word"
        ),
        "beam": Setting("The width of the search.", "2", "count"),
        "threads": Setting("Processor threads for each call.", "1", "count", affects_output=False),
    }
    limits = Limits(texts=8, size=4000)
    concurrency = 1
    markup = Markup.BRACKETS

    def __init__(self, settings: Mapping[str, str]) -> None:
        super().__init__(settings)
        try:
            import ctranslate2
            from sentencepiece import SentencePieceProcessor

            from broker.engines.models import prepared, target_tokens
        except ImportError:
            raise missing_extra("ctranslate2") from None
        model = prepared(settings["model"])
        self._prompts = model.prompts or {settings["pair"].lower(): ""}
        if "" in self._prompts:
            raise ServiceError(Fault.SETUP, "The model does not name its languages. Add a setting such as pair=en-de.")
        try:
            self._translator = ctranslate2.Translator(str(model.folder), intra_threads=int(settings["threads"]))
            self._source, self._target = (SentencePieceProcessor(model_file=str(path)) for path in model.vocabularies)
            adds_end = json.loads((model.folder / "config.json").read_bytes()).get("add_source_eos")
            self._target_tokens = target_tokens(model.folder)
        except (RuntimeError, OSError, ValueError) as error:
            raise ServiceError(Fault.SETUP, f"The model does not load: {error}") from None
        self._end = [] if adds_end else ["</s>"]

    def translate(self, request: Request) -> Result:
        inputs = self._inputs(request)
        results = iter(self._search([tokens for tokens in inputs if tokens], beam_size=int(self.settings["beam"])))
        too_long = Unusable(f"The segment is longer than the model's limit of {MAX_TOKENS} tokens.")
        return Result([self._text(next(results).hypotheses[0]) if tokens else too_long for tokens in inputs])

    def continuations(self, request: Request, prefix: str, count: int) -> list[str]:
        [tokens], start = self._inputs(request), self._target.encode(prefix, out_type=str)
        if not tokens or len(start) >= MAX_TOKENS:
            return []
        [result] = self._search([tokens], beam_size=count, num_hypotheses=count, target_prefix=[start])
        # The prefix is kept as typed: the model's vocabulary may lack some of its letters.
        skipped = len(self._target.decode(result.hypotheses[0][: len(start)]))
        texts = [self._text(hypothesis) for hypothesis in result.hypotheses]
        return [prefix.rstrip() + text[skipped:] for text in texts if isinstance(text, str)]

    def _inputs(self, request: Request) -> list[list[str]]:
        """No tokens for a text that is too long, which the model would silently cut off."""
        pair = f"{base_language(request.source)}-{base_language(request.target)}"
        if pair not in self._prompts:  # a model asked for another language answers in one that it knows
            raise ServiceError(Fault.LANGUAGE, f"The model translates {', '.join(self._prompts)}.")
        start, prompt = self._start(request.target), self._prompts[pair]
        inputs = [start + self._source.encode(prompt + text, out_type=str) + self._end for text in request.texts]
        return [tokens if len(tokens) < MAX_TOKENS else [] for tokens in inputs]

    def _start(self, target: str) -> list[str]:
        """The token that tells an OPUS-MT model of several targets which one is wanted. Without it, the model picks."""
        chosen = self.settings["target_token"]
        if not chosen and len(self._target_tokens) < 2:
            return []
        names = [chosen] if chosen else [target, langcodes.get(base_language(target)).to_alpha3()]
        if name := next((name for name in names if name in self._target_tokens), None):
            return [f">>{name}<<"]
        known = ", ".join(self._target_tokens[:40]) or "none"
        raise ServiceError(
            Fault.LANGUAGE, f"The model has no token >>{names[-1]}<<. Choose target_token from: {known}."
        )

    def _search(self, inputs: list[list[str]], **options: Any) -> Any:
        longest = 3 * max(map(len, inputs), default=0) + 10
        return self._translator.translate_batch(
            inputs, max_decoding_length=longest, return_end_token=True, disable_unk=True, **options
        )

    def _text(self, tokens: list[str]) -> str | Unusable:
        return str(self._target.decode(tokens[:-1])) if tokens[-1:] == ["</s>"] else Unusable("The answer was cut off.")
