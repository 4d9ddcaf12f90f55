"""Sending someone their link by e-mail. It is sent at once and never queued, as no token is stored."""

from collections.abc import Callable
from typing import Annotated

from msgspec import Meta

from postedit.errors import InputError
from server.core.actions import Done, Scope
from server.notices import sending

Email = Annotated[str, Meta(max_length=254, description="Also send the link to this address.")]


def by_email(scope: Scope, email: str, subject: str, invite: Callable[[], Done]) -> Done:
    """Invite, and mail the link if there is an address. A mistake in that is refused before any link is replaced."""
    if not (email := email.strip()):
        return invite()
    if not sending.is_email(email):
        raise InputError(f"“{email[:60]}” is not one e-mail address.", field="email")
    with scope.view() as db:
        sending.check(email, mail_server := sending.mail_server(db))
    done = invite()
    way_in = (
        f"Open this link to begin. It is yours alone, so do not pass it on:\n{done.link}"
        if done.link
        else "You will find it under the link that you already hold."
    )
    if failure := sending.send(email, subject, f"{subject}.\n\n{way_in}", mail_server):
        done.warning = f"The e-mail to {email} was not sent, so tell them yourself. {failure} {done.warning}".strip()
    else:
        done.message = f"{done.message} An e-mail has gone to {email}" + (" with the link." if done.link else ".")
    return done
