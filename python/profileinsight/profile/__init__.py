"""Python's functions or lines as regions of the toolkit, with any of its components.

python -m profileinsight.profile --components cpu,peak_rss train.py
python -m profileinsight.profile --lines train.py
"""

from ._functions import FunctionProfiler
from ._lines import LineProfiler

__all__ = ["FunctionProfiler", "LineProfiler"]
