"""Encoders, heads and the one training loop. All but `batches` need the neural extra."""
