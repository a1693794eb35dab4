"""Which account on this machine made a connection."""

import os
import socket
import sys
from contextlib import suppress
from pathlib import Path

import psutil

Address = tuple[str, int]
_ESTABLISHED = "01"  # a closed socket is listed under root, whoever had it


def _as_linux_lists_it(address: Address) -> set[str]:
    """Write an address in hexadecimal words of four bytes. An IPv4 connection may come from an IPv6 socket."""
    host, port = address
    forms = [(socket.AF_INET6, host)] if ":" in host else [(socket.AF_INET, host), (socket.AF_INET6, f"::ffff:{host}")]
    listed = set()
    for family, form in forms:
        packed = socket.inet_pton(family, form)
        words = (int.from_bytes(packed[start : start + 4], sys.byteorder) for start in range(0, len(packed), 4))
        listed.add("".join(f"{word:08X}" for word in words) + f":{port:04X}")
    return listed


def _by_kernel_table(client: Address, server: Address) -> bool:
    near, far = _as_linux_lists_it(client), _as_linux_lists_it(server)
    for table in Path("/proc/net").glob("tcp*"):
        for line in table.read_text().splitlines()[1:]:
            _, local, remote, state, _, _, _, account, *_ = line.split()
            if local in near and remote in far and state == _ESTABLISHED:
                return int(account) == os.geteuid()
    return False


def _by_own_processes(client: Address, server: Address) -> bool:
    account = psutil.Process().username()
    for process in psutil.process_iter(["username"]):
        if process.info["username"] == account:
            with suppress(psutil.Error):
                if any((tuple(one.laddr), tuple(one.raddr)) == (client, server) for one in process.net_connections()):
                    return True
    return False


def is_own_account(client: Address, server: Address) -> bool:
    """Tell whether the account that runs this process also holds the client's end."""
    return (_by_kernel_table if sys.platform == "linux" else _by_own_processes)(client, server)
