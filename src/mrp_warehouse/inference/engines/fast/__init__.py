"""The `fast` engine: a Gaussian approximation, integrated over the scales and checked."""
