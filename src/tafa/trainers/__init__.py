"""Ways to train a policy that several methods share: PPO and DAgger."""
