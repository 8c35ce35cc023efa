"""Recognise a mixture without separating it, with phoneme HMMs of each voice. See docs/hmm-methods.md."""
