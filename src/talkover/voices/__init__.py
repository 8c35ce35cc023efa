"""Voices: their samples, the store that keeps them, and the cache of models fitted to them."""
