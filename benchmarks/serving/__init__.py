"""Measures the server, batches, Ray and the page. The speech is the synthetic example."""
