"""What the results mean: the verdicts on the paper's claims, the leaderboards and the page."""
