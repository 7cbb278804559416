"""Makes a user's cases ready for a fit, or for a fitted model."""
