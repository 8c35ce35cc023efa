"""The recipe for the shipped weights. docs/training.md says how to run it."""
