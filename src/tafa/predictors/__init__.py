"""Models that predict from any subset of the features."""
