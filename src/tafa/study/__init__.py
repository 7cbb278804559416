"""The Snakemake study: its config, its plan, the steps that rules call, and its figures."""
