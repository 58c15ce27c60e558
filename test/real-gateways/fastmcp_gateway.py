"""FastMCP's proxy in front of two backends. Arguments: its own port, then the backends' URLs."""

import sys

from fastmcp import FastMCP
from fastmcp.server import create_proxy

port, *urls = sys.argv[1:]
gateway = FastMCP("gateway")
for name, url in zip(["alpha", "beta"], urls):
    gateway.mount(create_proxy(url), namespace=name)
gateway.run(transport="http", host="127.0.0.1", port=int(port), show_banner=False, log_level="warning")
