"""Variants of an engine: the same service and settings, given more or less context."""

from dataclasses import replace

from broker.spec import MAX_NAME_CHARACTERS, EngineSpec
from postedit.context import Ingredients
from postedit.errors import InputError

_USUAL = Ingredients(terms=True, matches=3, neighbours=2, notes=True, client_instructions=True, length_limit=True)


def family_of(spec: EngineSpec) -> str:
    """Equal for engines that differ only in their context."""
    return _given(spec, Ingredients()).fingerprint


def variants_of(spec: EngineSpec, source_lang: str, target_lang: str) -> list[EngineSpec]:
    """Bare, with terms, with matches and with all, as far as it can use them. The engine itself comes first."""
    usable = [key for key in spec.adapter.context_settings if _can_use(spec, key, source_lang, target_lang)]
    if not usable:
        raise InputError(f"{spec.name} takes no context as it is set up, so it has no variants.")
    most = Ingredients(**{key: getattr(spec.ingredients, key) or getattr(_USUAL, key) for key in usable})
    recipes = {
        "bare": Ingredients(),
        "terms": Ingredients(terms=most.terms),
        "matches": Ingredients(matches=most.matches),
        "all": most,
    }
    variants = {spec.fingerprint: spec}
    for label, ingredients in recipes.items():
        name = f"{spec.name[: MAX_NAME_CHARACTERS - len(label) - 3]} ({label})"
        variant = replace(_given(spec, ingredients), name=name)
        variants.setdefault(variant.fingerprint, variant)
    return list(variants.values())


def ingredients_in_words(spec: EngineSpec) -> str:
    """As in "terms, 3 matches". Empty for a bare engine."""
    given = spec.ingredients
    parts = {
        "terms": given.terms,
        f"{given.matches} {'match' if given.matches == 1 else 'matches'}": given.matches,
        "neighbours": given.neighbours,
        "notes": given.notes,
        "instructions": given.client_instructions,
        "length limits": given.length_limit,
    }
    return ", ".join(words for words, is_given in parts.items() if is_given)


def _can_use(spec: EngineSpec, key: str, source_lang: str, target_lang: str) -> bool:
    """Some services take terms only in some pairs, or not beside a glossary of the user's own."""
    try:
        EngineSpec.parse(str(_given(spec, Ingredients(**{key: getattr(_USUAL, key)})))).refuse_pair(
            source_lang, target_lang
        )
    except InputError:
        return False
    return True


def _given(spec: EngineSpec, ingredients: Ingredients) -> EngineSpec:
    usable = spec.adapter.context_settings
    settings = {key: value for key, value in spec.given if key not in usable}
    for key in usable:
        if value := getattr(ingredients, key):
            settings[key] = "yes" if value is True else str(value)
    return replace(spec, given=tuple(sorted(settings.items())))
