"""A run as one web page, which loads nothing and runs no script. It needs matplotlib."""

from eloforge.report.sections import page

__all__ = ["page"]
