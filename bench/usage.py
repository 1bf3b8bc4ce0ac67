"""Runs a program and prints what it used, as JSON. Node cannot ask the kernel this about a child. Linux only."""

import json
import os
import sys
import time


def bytes_read():
    """Includes every child that has been waited for."""
    with open("/proc/self/io") as counters:
        return int(counters.readline().removeprefix("rchar:"))


os.sync()  # or a durable contestant pays for the dirty pages of the one before it
silent = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
read, start = bytes_read(), time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=silent), 0)
figures = {
    "wall": time.perf_counter() - start,
    "cpu": usage.ru_utime + usage.ru_stime,
    "memory": usage.ru_maxrss * 1024 / 1e6,
    "read": bytes_read() - read,
    "status": os.waitstatus_to_exitcode(status),
}
print(json.dumps(figures))
