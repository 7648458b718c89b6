"""Labelled corpora, and the releases made from them."""

from .releases import SPLITS, Release, open_release, read_release, verify_release

__all__ = ["SPLITS", "Release", "open_release", "read_release", "verify_release"]
