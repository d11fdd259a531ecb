"""Hidden Markov models: reading their tokens, fitting them, and reading their parameters."""
