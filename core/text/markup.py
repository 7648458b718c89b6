"""The parts of a post that are not words."""

import re

LINK = re.compile(
    r"(?=[hwtbyp])"  # lets the search pass over most characters at once
    r"(?:https?://|\bwww\.|\b(?:t\.co|bit\.ly|youtu\.be|wa\.me|t\.me|pic\.(?:twitter|x)\.com)/)\S+",
    re.IGNORECASE,
)
MENTION = re.compile(r"[@＠](?<![A-Za-z0-9_].)[A-Za-z0-9_]+")
RETWEET = re.compile(r"^(?:(?:RT|rt) ?@\w+:?\s*)+")


def may_hold_link(text: str) -> bool:
    """A quick test that is true wherever `LINK` matches."""
    return "/" in text or "w." in text or "W." in text


def is_x_id(post_id: str) -> bool:
    """Whether `post_id` has the form of the ids that X has given since 2010."""
    return 17 <= len(post_id) <= 19 and post_id.isascii() and post_id.isdigit()
