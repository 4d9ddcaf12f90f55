"""Instructions that may leave the network, the memory's own revision, and engines now asked for another variety."""

import langcodes
import sqlalchemy as sa
from alembic import op

revision = "0027"
down_revision = "0026"

_LATIN_AMERICA = "AR BO CL CO CR CU DO EC GT HN MX NI PA PE PR PY SV US UY VE"
_EITHER_SIDE = {
    "deepl": {"fa-AF", "ku"},
    "azure": {"fa-AF", "ku", "ckb"},
    "google": {"kmr", "ku-Arab"},
    "modernmt": {"sr"},
}
_TARGETS = {"deepl": {"fr-CA", "de-CH"}, "modernmt": {f"es-{region}" for region in _LATIN_AMERICA.split()}}
"""By kind, the languages for which release 0.1.0 sent another code."""


def upgrade() -> None:
    for name in ("open_instructions", "earlier_open_instructions"):
        op.add_column("assets", sa.Column(name, sa.String(), nullable=False, server_default=""))
    op.add_column("assets", sa.Column("memory_revision", sa.Integer(), nullable=False, server_default="0"))
    op.execute("UPDATE assets SET open_instructions = instructions, earlier_open_instructions = earlier_instructions")
    op.add_column("shortlistrun", sa.Column("holdings", sa.String(), nullable=True))
    _outdate_engines()


def _outdate_engines() -> None:
    """As a new version of their adapter would, but only in the pairs that changed, and if they have translated."""
    run = op.get_bind().execute
    asked = sa.text(
        "SELECT engine.id, spec, source_lang, target_lang FROM engine JOIN trial ON trial.id = trial_id "
        "WHERE EXISTS (SELECT 1 FROM output WHERE engine_id = engine.id AND text IS NOT NULL)"
    )
    for id_, spec, source, target in run(asked).all():
        kind = spec.partition(",")[0].rpartition("=")[2]
        either, targets = _EITHER_SIDE.get(kind, set()), _TARGETS.get(kind, set())
        if _spellings(source) & either or _spellings(target) & (either | targets):
            run(sa.text("UPDATE engine SET fingerprint = 'outdated ' || fingerprint WHERE id = :id"), {"id": id_})


def _spellings(tag: str) -> set[str]:
    base, full = langcodes.get(tag).language or "", langcodes.get(tag).maximize()
    return {base, f"{base}-{full.territory}", f"{base}-{full.script}"}
