"""Buying posts from X, through tweepy."""
