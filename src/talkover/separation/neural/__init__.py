"""A mask network that is told whose voices to keep, and its adaptation to them."""
