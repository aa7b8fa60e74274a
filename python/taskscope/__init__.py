"""Marks regions of a Python program for taskscope, and reads traces as pandas frames. See docs/python.md.

It keeps to Python 3.6, which is the python3 of RHEL 8.
"""

from ._installation import Error
from ._regions import Region, counter, region
from ._trace import Trace, open

__all__ = ["Error", "Region", "Trace", "counter", "open", "region"]
