"""The planner: a network that values each purchase at any λ, and how it is learnt."""
