"""Speed targets, as ratios measured in one run on one thread. Run with `make bench`."""
