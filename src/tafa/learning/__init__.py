"""What trained networks share: NumPy inference, torch helpers and resumable training."""
