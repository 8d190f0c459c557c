"""`python -m eloforge` is the `eloforge` command."""

from eloforge.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
