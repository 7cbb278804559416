"""The practitioner's door: from a table and a price list to a policy for live cases."""
