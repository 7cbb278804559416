"""The loop that reveals values and keeps the bill, and what is measured with it."""
