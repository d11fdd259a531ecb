"""The mathematics of naive Bayes and of hidden Markov models."""
