"""Which addresses are on this computer or its own network."""

import ipaddress
import os
from urllib.parse import urlsplit

_OWN_NETWORK_SUFFIXES = (".localhost", ".local", ".lan", ".home.arpa")


def is_on_this_computer(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def is_nearby(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(_OWN_NETWORK_SUFFIXES)


def bypass_proxy(url: str) -> None:
    """For the clients that this process makes from now on."""
    listed = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")  # where both are set, the first wins
    os.environ["no_proxy"] = ",".join(filter(None, (listed, urlsplit(url).hostname)))
