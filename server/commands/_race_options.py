"""The settings of a race, as options."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click


def race_options(no_mt_share: float) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Passes them to the command as `settings`."""

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        def option(name: str, default: float, text: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
            return click.option(name, default=default, type=float, show_default=True, help=text)

        @option("--risk", 0.05, "The most often that the verdict may be wrong.")
        @option("--margin", 0.02, "A difference in edit distance that is too small to matter.")
        @option("--time-margin", 0.05, "A difference in time that is too small to matter, as a fraction.")
        @option("--no-mt-share", no_mt_share, "The share of segments without MT, until MT is shown to pay.")
        @click.option(
            "--measure",
            type=click.Choice(["distance", "time"]),
            default="distance",
            show_default=True,
            help="What the engines race on.",
        )
        @wraps(function)
        def with_settings(**options: Any) -> None:
            from broker.race import RaceSettings

            settings = RaceSettings(
                **{name: options.pop(name) for name in RaceSettings.__struct_fields__ if name in options}
            )
            function(settings=settings, **options)

        return with_settings

    return decorate
