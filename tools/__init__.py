"""Upkeep of results/published/ and of the manual's figures. Not part of the package."""
