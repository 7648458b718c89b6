"""Buying posts from X, through tweepy."""

from .sources.x.purchases import Bought
from .sources.x.search import CostEstimate, count_x, search_x
from .sources.x.stream import stream_x

__all__ = ["Bought", "CostEstimate", "count_x", "search_x", "stream_x"]
