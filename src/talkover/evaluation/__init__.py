"""Mixtures described as data, and the measures that judge a transcript or a separation."""
