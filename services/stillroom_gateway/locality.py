"""Keeps a gateway that has no keys to its own machine, and away from web pages."""

from collections.abc import Mapping
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from stillroom.errors import NotAllowed
from stillroom_gateway.settings import GatewaySettings


def _address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(host)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def is_loopback(host: str) -> bool:
    return host in ("127.0.0.1", "localhost") or ((address := _address(host)) is not None and address.is_loopback)


def _host_and_port(url: str) -> tuple[str, int | None]:
    try:
        parts = urlsplit(url)
        return "" if "@" in parts.netloc else parts.hostname or "", parts.port
    except ValueError:
        return "", None


def check_local(client: str, headers: Mapping[bytes, bytes], settings: GatewaySettings) -> None:
    if not (settings.allow_open_network or is_loopback(client)):
        raise NotAllowed("This gateway has no keys, so it serves its own machine only.", "Make a key there first.")
    host, port = _host_and_port(f"//{headers.get(b'host', b'').decode('latin-1')}")
    # A page can point a name of its own at this machine, but not an address.
    named = host in (name.lower() for name in settings.allowed_hosts) or "*" in settings.allowed_hosts
    if not (is_loopback(host) or named or (settings.allow_open_network and _address(host))):
        remedy = "Call it as 127.0.0.1, add the name to STILLROOM_ALLOWED_HOSTS, or make a key."
        raise NotAllowed("This gateway has no keys, and the Host header names another machine.", remedy)
    if b"origin" in headers:
        origin, origin_port = _host_and_port(headers[b"origin"].decode("latin-1"))
        if origin_port != port or not (origin == host or (is_loopback(origin) and is_loopback(host))):
            cause = "This gateway has no keys, and the Origin header names another site."
            raise NotAllowed(cause, "Call it from your application's server, not from a web page.")
