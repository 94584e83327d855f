"""Which pages one caller may have, whether they are read now or were saved earlier."""

from collections.abc import Sequence
from dataclasses import dataclass

from searchweave.config.sources import variable
from searchweave.contract.domain_lists import DomainLists
from searchweave.contract.hosts import Host


@dataclass(frozen=True)
class Reach:
    domain_lists: DomainLists
    private_hosts: Sequence[str]
    may_read_private: bool

    def refusal(self, url: str) -> str | None:
        if barred := self.domain_lists.refusal(url):
            return barred
        host = Host.of(url)
        if not self.may_read_private and (host.is_among(self.private_hosts) or not host.is_public):
            needed = f"a host in {variable('private_hosts')} needs a token made with --private-hosts"
            return f"refused: this token may read only public hosts; {needed}"
        return None

    def private_hosts_for(self, url: str) -> list[str]:
        """Listed hosts are open only to a fetch that names one, so no public page can lead a reader to them."""
        is_open = self.may_read_private and Host.of(url).is_among(self.private_hosts)
        return list(self.private_hosts) if is_open else []
