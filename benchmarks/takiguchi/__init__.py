"""The experiments of Takiguchi and Nishimura, and those that go past them."""
