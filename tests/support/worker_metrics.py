"""Reads the metrics of a running stack's worker."""

import httpx
import psutil


def worker_metrics(stack, part):
    """Every sample of the part's one replica, by its name and labels as Prometheus writes them."""
    [pid] = stack.info["pids"][part]
    [port] = [c.laddr.port for c in psutil.Process(pid).net_connections() if c.status == psutil.CONN_LISTEN]
    lines = httpx.get(f"http://127.0.0.1:{port}/metrics", trust_env=False).text.splitlines()
    return {name: float(value) for name, _, value in (line.rpartition(" ") for line in lines if line[0] != "#")}
