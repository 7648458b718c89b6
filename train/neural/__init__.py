"""Encoders, heads and the one training loop. Everything here needs the neural extra."""
