"""Whom the server answers, and how much it takes on."""

import math
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from talkover.errors import TalkoverError


@dataclass(frozen=True)
class Rules:
    host: str = "127.0.0.1"
    api_key: str | None = None
    other_hosts: tuple[str, ...] = ()
    max_upload: float = 500  # megabytes
    queue: int = 8
    stalled_seconds: float = 60  # an upload that sends nothing for this long loses its place

    def __post_init__(self) -> None:
        if self.api_key is not None and not (self.api_key.strip() == self.api_key != "" and self.api_key.isascii()):
            raise TalkoverError("the API key must be ASCII text, not empty and with no space around it")
        if not self.api_key and not _is_loopback(self.host):
            raise TalkoverError(
                f"--host {self.host} is open to other machines, so it needs a key: set TALKOVER_API_KEY"
            )
        if not 0 < self.max_upload < math.inf or self.queue < 1:
            raise TalkoverError("--max-upload and --queue must be above zero")

    @property
    def max_bytes(self) -> int:
        return round(self.max_upload * 1e6)

    def knows(self, host_header: str) -> bool:
        """A web page can point a name of its own at this machine, but it cannot do that with an address."""
        name = _name_in(host_header)
        named = name in (_name_in(host) for host in (self.host, *self.other_hosts))
        return bool(name) and (named or _is_loopback(name) or bool(_address(name) and not _is_loopback(self.host)))


def _name_in(host: str) -> str:
    try:
        return urlsplit(host if "//" in host else f"//{host}").hostname or ""
    except ValueError:
        return ""


def _address(name: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name.lower() == "localhost"
