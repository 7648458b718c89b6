"""What templates cannot write themselves: marked hits, cures, QR codes and a release's card."""

import re
from collections.abc import Sequence
from urllib.parse import urlencode

from markupsafe import Markup, escape

from .actions import ACTIONS, cure_for

_SCREEN_OF = {
    "saring status": ("home", "Home"),
    "saring collect imports": ("add", "Add posts"),
    "saring train models": ("models", "Models"),
}


def marked(text: str, spans: Sequence[tuple[int, int]], length: int = 400) -> Markup:
    """About `length` characters of a post, from a little before its first span."""
    start = max(0, spans[0][0] - length // 4) if spans and len(text) > length else 0
    end, parts = start + length, ["…" if start else ""]
    for first, last in (span for span in spans if span[0] < end):
        parts += [text[start:first], Markup("<mark>{}</mark>").format(text[first:last])]
        start = last
    return Markup().join([*parts, text[start:end], "…" if len(text) > max(start, end) else ""])


def with_code(message: str) -> Markup:
    """A message of the library's, in which commands stand between backticks."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(message))))


def with_cures(message: str) -> Markup:
    """As `with_code`, but a command that the page can stand in for is a link to its form."""
    parts = re.split(r"`(saring [^`]+)`", message)
    return Markup().join(
        _cure(part) if place % 2 else with_code(part) for place, part in enumerate(parts)
    )


def _cure(command: str) -> Markup:
    link = Markup('<a href="{}">{}</a>')
    if command in _SCREEN_OF:
        return link.format(*_SCREEN_OF[command])
    if found := cure_for(command):
        wording = ACTIONS[found[0]].button
        if names := found[1].get("name"):
            wording += f" ({names[0]})"
        return link.format(f"step?{urlencode({'command': command})}", wording)
    return with_code(f"`{command}`")


def qr_code(url: str) -> Markup:
    import segno

    return Markup(segno.make_qr(url).svg_inline(omitsize=True, light="white", title="QR code"))


def card_html(card: str, folder: str) -> Markup:
    """Without its front matter. HTML in it stays text, and its plots come from `folder`."""
    from markdown_it import MarkdownIt

    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    markdown.normalizeLink = lambda url: (
        url if re.match(r"https?://|#", url) else f"file?{urlencode({'path': f'{folder}/{url}'})}"
    )
    html = markdown.render(re.sub(r"\A---\n.*?\n---\n", "", card, flags=re.DOTALL))
    # The content security policy allows no inline style.
    return Markup(re.sub(r'(<t[hd]) style="text-align:(\w+)"', r'\1 class="to-\2"', html))
