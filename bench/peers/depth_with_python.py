"""The usual way to replay a book: a dict of orders, and a dict of levels for each side.

Usage: depth_with_python.py BOOK.parquet OUT.parquet OPEN_MS CLOSE_MS STEP_MS LEVELS
"""

import heapq
import sys
from itertools import groupby, zip_longest
from operator import itemgetter

import pyarrow as pa
import pyarrow.parquet as pq

source, out = sys.argv[1:3]
opens, closes, step, levels = map(int, sys.argv[3:])
NAMES = ["symbol", "ts", "level", "bid", "bid_size", "ask", "ask_size"]


def events():
    columns = ["symbol", "ts_ns", "action", "side", "price", "size", "order_id"]
    for batch in pq.ParquetFile(source).iter_batches(columns=columns):
        yield from zip(*(batch[name].to_pylist() for name in columns))


def replay(symbol, own):
    orders, sides, due, rows = {}, {"bid": {}, "ask": {}}, opens, []

    def show():
        bids = heapq.nlargest(levels, sides["bid"].items())
        asks = heapq.nsmallest(levels, sides["ask"].items())
        for level, (bid, ask) in enumerate(zip_longest(bids, asks, fillvalue=(None, None)), 1):
            rows.append((symbol, due, level, *bid, *ask))

    for _, nanos, action, side, price, size, order in own:
        while due * 1_000_000 < nanos and due < closes:
            show()
            due += step
        if action in ("cancel", "modify"):
            ladder, old_price, old_size = orders.pop(order)
            ladder[old_price] -= old_size
            if not ladder[old_price]:
                del ladder[old_price]
        if action in ("add", "modify"):
            ladder = sides[side]
            orders[order] = (ladder, price, size)
            ladder[price] = ladder.get(price, 0) + size
    while due < closes:
        show()
        due += step
    return pa.table(list(zip(*rows)), names=NAMES)


pq.write_table(pa.concat_tables(replay(*group) for group in groupby(events(), itemgetter(0))), out, compression="zstd")
