"""What a new project starts from: keywords, label schemes and the annotation guideline."""

from .schemes import KEYWORDS, SCHEMES, Scheme, guideline_for, scheme_of

__all__ = ["KEYWORDS", "SCHEMES", "Scheme", "guideline_for", "scheme_of"]
