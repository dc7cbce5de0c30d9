"""Lets `python -m dialectgap` and `torchrun -m dialectgap` run the command line."""

from dialectgap.cli.app import main

main()
