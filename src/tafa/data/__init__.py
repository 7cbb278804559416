"""The study datasets: fetching, reading and splitting."""
