"""Users' tables and price lists, read as people save them.

`files` picks the format's reader, `layout` finds the table among titles and totals, and
`columns` turns its cells into numbers or categories. `labelled` and `encoding` then
make the rows that a model learns from, and `names` matches prices to the columns. `frames` reads a
data frame by the same rules, and `new_values` reads a column of new cases as it was first read.
"""

from tafa.data.user.options import ReadOptions
from tafa.data.user.prices import PriceList, read_prices
from tafa.data.user.table import UserTable, read_table

__all__ = ["PriceList", "ReadOptions", "UserTable", "read_prices", "read_table"]
