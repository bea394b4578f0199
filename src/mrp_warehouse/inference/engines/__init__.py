"""The samplers: a fast approximation with optional MCMC refinement, and NUTS."""
