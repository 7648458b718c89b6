"""What a new project starts from: keywords, label schemes and the annotation guideline."""

from .schemes import (
    GROUPS,
    KEYWORDS,
    SCHEMES,
    Scheme,
    guideline_for,
    has_placeholders,
    relabelled,
    scheme_of,
)
