"""What a new project starts from: keywords, label schemes, the guideline and the consent text."""

from .schemes import (
    BACKGROUND,
    CONSENT,
    GROUPS,
    KEYWORDS,
    SCHEMES,
    STATEMENT,
    Scheme,
    guideline_for,
    has_placeholders,
    relabelled,
    scheme_of,
)
