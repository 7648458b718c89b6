"""Buying posts from X, through tweepy."""

from .results import Bought, Estimate
from .search import count_x, search_x
from .stream import stream_x

__all__ = ["Bought", "Estimate", "count_x", "search_x", "stream_x"]
