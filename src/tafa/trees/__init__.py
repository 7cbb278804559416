"""Policies that a person can follow: decision trees, their rules and their drawings."""
