"""The `tafa` command."""

import argparse

from tafa import __version__


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="tafa",
        description="Active feature acquisition. To run the study, use `snakemake` in a checkout.",
    )
    parser.add_argument("--version", action="version", version=f"tafa {__version__}")
    parser.parse_args()
    parser.print_help()
