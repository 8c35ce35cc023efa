"""The runner behind every published table: python -m benchmarks --help"""
