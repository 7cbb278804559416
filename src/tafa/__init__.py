"""Active feature acquisition: decide, case by case, what to measure next and when to stop."""

__version__ = "0.1.0"
