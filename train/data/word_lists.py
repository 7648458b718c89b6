"""The word lists that come with Saring. A language model wrote them all."""

from pathlib import Path

ABUSE, GLOSSARY, GROUP_NAMES = WORD_LISTS = [
    Path(__file__).with_name(f"{name}.toml") for name in ("abuse", "glossary", "group_names")
]
