"""The HTTP client that the core lends to a plugin."""

import ssl
import sys
from http.cookiejar import CookieJar
from pathlib import Path

import httpx

from searchweave.net.proxies import Proxies
from searchweave.net.transport import Transport

# Shorter than an attempt's limit, so that we can tell a request that was never sent from one that may be billed.
CONNECT_TIMEOUT_S = 4


def tls_context(ca_bundle: Path | None) -> ssl.SSLContext:
    """Trusts what the system trusts, and the bundle too."""
    paths = ssl.get_default_verify_paths()
    if sys.platform == "linux" and (paths.cafile or (paths.capath and any(Path(paths.capath).glob("*.0")))):
        # truststore would load these same roots again for every connection.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_default_certs()
    else:
        import truststore

        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if ca_bundle:
        context.load_verify_locations(ca_bundle)
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # A company often hands out only its issuing CA.
    return context


def client(base_url: str, user_agent: str, tls: ssl.SSLContext, proxies: Proxies) -> httpx.AsyncClient:
    """A client that keeps no cookie, follows no redirect and leaves deadlines to its caller."""
    return httpx.AsyncClient(
        base_url=base_url,
        headers={"User-Agent": user_agent, "Accept-Encoding": "gzip"},
        cookies=_NoCookies(),
        timeout=httpx.Timeout(None, connect=CONNECT_TIMEOUT_S),
        transport=Transport(tls, proxies),
        trust_env=False,
    )


class _NoCookies(CookieJar):
    def extract_cookies(self, response: object, request: object) -> None:
        pass
