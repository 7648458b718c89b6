"""Collecting comments from YouTube, with a free key."""

from .sources.youtube.api import DAILY_UNITS
from .sources.youtube.fetch import FetchedComments, QuotaEstimate, collect_youtube

__all__ = ["DAILY_UNITS", "FetchedComments", "QuotaEstimate", "collect_youtube"]
