"""The estimators' default: its rewards beside rivals, its speed, and the honesty of its figures."""
