"""The experiments of Raj, Singh and Smaragdis (2005) on public speech: python -m benchmarks raj --help"""
