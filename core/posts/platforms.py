"""The platforms that posts come from: their links, and what their terms let a release share."""

import re
from dataclasses import dataclass
from functools import lru_cache

from ..tables import plain

X, YOUTUBE, OTHER = "x", "youtube", "other"
TELEGRAM, WHATSAPP, MESSENGER = "telegram", "whatsapp", "messenger"


@dataclass(frozen=True)
class Site:
    """A platform. `in_link` has patterns for the id of a post, a thread and an author in a link.

    `link` makes a post's address. An id of the form `ids` can only be this site's own.
    """

    title: str
    hosts: str
    in_link: dict[str, str]
    shares_text: bool = True
    is_chat: bool = False
    link: str = ""
    ids: str = r"(?!)"


SITES = {
    X: Site(
        "X",
        "x.com twitter.com fixupx.com fxtwitter.com vxtwitter.com",
        {"post": r"/status(?:es)?/(\d+)", "author": r"\.com/(?:#!/)?@?(\w+)/?(?:[?#]|$)"},
        shares_text=False,
        link="https://x.com/i/status/{id}",
        ids=r"\d{17,19}",
    ),
    YOUTUBE: Site(
        "YouTube",
        "youtube.com youtu.be youtube-nocookie.com",
        {
            "post": r"[?&]lc=([\w.-]+)",
            "thread": r"(?:[?&]v=|\.be/|/(?:shorts|live|embed|v|watch)/)([\w-]{11})(?![\w-])",
            "author": r"\.com/(?:@|channel/)([^/?#]+)",
        },
        shares_text=False,
        link="https://www.youtube.com/watch?v={thread}&lc={id}",
        ids=r"Ug[\w-]{18,}(?:\.[\w-]+)?",
    ),
    "tiktok": Site(
        "TikTok",
        "tiktok.com",
        {"thread": r"/(?:video|photo)/(\d+)", "author": r"/@([\w.]+)/?(?:[?#]|$)"},
    ),
    "facebook": Site(
        "Facebook",
        "facebook.com fb.com fb.watch fb.me",
        {"thread": r"(?:/(?:posts|videos|reel|permalink)/|[?&]story_fbid=)(\w+)"},
    ),
    "instagram": Site(
        "Instagram",
        "instagram.com",
        {
            "post": r"/c/(\d+)",
            "thread": r"/(?:p|reel)/([\w-]+)",
            "author": r"\.com/([\w.]+)/?(?:[?#]|$)",
        },
    ),
    "reddit": Site(
        "Reddit",
        "reddit.com redd.it",
        {"post": r"/comments/\w+/[^/]*/(\w+)", "author": r"/u(?:ser)?/([\w-]+)"},
    ),
    TELEGRAM: Site("Telegram", "", {}, shares_text=False, is_chat=True),
    WHATSAPP: Site("WhatsApp", "", {}, shares_text=False, is_chat=True),
    MESSENGER: Site("Messenger", "", {}, shares_text=False, is_chat=True),
}
HOSTS = {host: name for name, site in SITES.items() for host in site.hosts.split()}
_HOST = re.compile(r"(?:https?://)?(?:[\w-]+\.){0,2}?([\w-]+\.\w+)(?:/|$)", re.IGNORECASE)
_ALIASES = {name: name for name in SITES} | dict.fromkeys(("twitter", "twitterx", "xtwitter"), X)
_ALIASES |= {"yt": YOUTUBE, "fb": "facebook", "ig": "instagram", "insta": "instagram"}
_ALIASES |= {"tg": TELEGRAM, "wa": WHATSAPP}


@lru_cache(256)
def platform_named(name: str) -> str:
    """`name` as Saring spells it, if it is a platform at all."""
    return _ALIASES.get(plain(name)) or platform_of(name.strip()) or name.strip().lower()


def platform_of(link: str) -> str | None:
    host = _HOST.match(link)
    return HOSTS.get(host[1].lower()) if host else None


def in_link(link: str, part: str) -> str | None:
    """The id of the `post`, `thread` or `author` that a link to a platform names."""
    site = SITES.get(platform_of(link) or "")
    pattern = site and site.in_link.get(part)
    match = re.search(pattern, link, re.IGNORECASE) if pattern else None
    return match[1] if match else None


def is_id_of(platform: str | None, post_id: str) -> bool:
    return platform in SITES and bool(re.fullmatch(SITES[platform].ids, post_id, re.ASCII))


def link_to(platform: str | None, post_id: str | None, thread: str | None) -> str | None:
    if not (platform and post_id and is_id_of(platform, post_id)):
        return None
    link = SITES[platform].link
    return link.format(id=post_id, thread=thread) if thread or "{thread}" not in link else None


def qualified(platform: str | None, post_id: str) -> str:
    """The id that a post has in a project where another platform's post had its own first."""
    return f"{platform}:{post_id}" if platform else post_id


def shares_text(platform: str | None) -> bool:
    return platform not in SITES or SITES[platform].shares_text


def is_chat(platform: str | None) -> bool:
    return platform in SITES and SITES[platform].is_chat


def title_of(platform: str | None) -> str:
    return SITES[platform].title if platform in SITES else platform or "unknown"
