"""Each person's link, which is their login.

Its secret stands after the `#`. A browser sends that part to no server, proxy or referrer, and the
page passes it on in a header.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from ...core import InputError, Project, ProjectError, Tabular
from ...core.denylist import denied, update_denylist
from ...core.serving import LOOPBACK
from .. import store
from ..figures import absent_from
from ..platforms import is_on_page
from ..platforms.web import DEFAULT_PORT, is_served, last_url, link_key, token_of
from .assignments import person_named
from .exchange import push_round

_LEAD = ""


@dataclass(frozen=True)
class Links(Tabular):
    """Each person's link, and one to the `progress` for the lead alone.

    `served` says whether `serve` is running.
    """

    round: str
    links: dict[str, str]
    progress: str
    revoked: list[str]
    served: bool


def round_links(
    project: Project,
    name: str,
    *,
    base: str | None = None,
    annotator: str | None = None,
    revoke: Sequence[str] = (),
    renew: Sequence[str] = (),
    renew_progress: bool = False,
) -> Links:
    """The link of everyone with work in a round, or of one `annotator`. It stays the same.

    The links of those in `revoke` stop working, and those in `renew` get new ones. `base` is where
    phones reach the page. A round on the web page is pushed first; any other must have been.
    """
    address = _address(project, base)
    with project.read() as db:
        round_ = store.get_round(db, name)
    if is_on_page(round_):
        push_round(project, name)
    with project.write() as db:
        if not (people := store.people_sent_to(db, round_)):
            raise ProjectError(f"Nothing of round {name} has been sent out: see `saring status`.")
        revoked = {person_named(person, people) for person in revoke}
        renewed = {person_named(person, people) for person in renew}
        if revoked & renewed:
            raise InputError("--renew revokes the old link too: give it alone for that person.")
        known = store.links_of(db, round_)
        # After a restore, the lead's link may be one that has been renewed since.
        if renew_progress or (_LEAD in known and known[_LEAD].revoked_at):
            renewed.add(_LEAD)
        for person in (_LEAD, *people):
            if person in renewed:
                store.revoke_link(db, round_, person)
            if person in renewed or person not in known:
                store.add_link(db, round_, person)
            if person in revoked:
                store.revoke_link(db, round_, person)
        update_denylist(db)
        known, working = (
            store.links_of(db, round_),
            sorted({*people} - absent_from(db, round_).keys()),
        )
    shown = [person_named(annotator, people)] if annotator else working
    key = link_key()
    tokens = {person: token_of(link, key) for person, link in known.items() if not link.revoked_at}
    return Links(
        round_.name,
        {person: f"{address}#{tokens[person]}" for person in shown if person in tokens},
        f"{address}progress#{tokens[_LEAD]}",
        [person for person in people if person not in tokens],
        is_served(project),
    )


def revoke_again(project: Project) -> list[str]:
    """In a restored project, revoke the links that were revoked since, and say whose they are."""
    revoked = []
    with project.write() as db:
        salts = denied(db, "link")
        for round_ in store.every_round(db):
            for person, link in store.links_of(db, round_).items():
                if link.salt in salts and not link.revoked_at:
                    store.revoke_link(db, round_, person)
                    revoked.append(f"{person or 'progress'} in {round_.name}")
    return revoked


def _address(project: Project, base: str | None) -> str:
    chosen = base or project.settings.annotation.web_url or last_url(project)
    address = (chosen or f"http://{LOOPBACK}:{DEFAULT_PORT}").strip()
    try:
        parts = urlsplit(address)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or {*address} & {*"?#@ "}:
        raise InputError(
            "The page's address will not do: write it as https://example.org/label or "
            "http://192.168.0.5:8780, with no login, space, ? or # in it."
        )
    return address.rstrip("/") + "/"
