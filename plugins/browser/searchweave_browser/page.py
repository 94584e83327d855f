"""Loading a page in a tab, and telling when its scripts have finished writing it."""

import asyncio
import time
from contextlib import suppress
from http.client import responses
from pathlib import Path
from typing import Any, NamedTuple

from searchweave import ProviderError
from searchweave_browser.devtools import CommandFailed, DevTools, Fields

POLL_S = 0.1
QUIET_S = 0.4  # A page that waits for nothing is finished after this long without change.
PATIENCE_S = 5  # One that waits for something is given this long to show more text.
MAX_WAIT_S = 12
UNRESPONSIVE_S = 8
SHORT_CHARS = 1000  # A socket on a longer page is for chat or alerts, not for its text.
# Tall, so that what is loaded only on scrolling into view is in view.
VIEWPORT = {"width": 1280, "height": 10_000, "deviceScaleFactor": 1, "mobile": False}
BRINGS_TEXT = ("Document", "Script", "XHR", "Fetch")
STREAMS = ("Network.webSocketCreated", "Network.eventSourceMessageReceived")

WATCH, SNAPSHOT = (Path(__file__).with_name(name).read_text("utf-8") for name in ("watch.js", "snapshot.js"))


class Page(NamedTuple):
    url: str
    html: str
    still_loading: bool
    no_store: bool


class NotLoaded(Exception):
    """The browser could not get the document at `url`."""

    def __init__(self, url: str, code: str) -> None:
        remedy = "; if your network inspects TLS, set SEARCHWEAVE_CA_BUNDLE" if "CERT_AUTHORITY" in code else ""
        super().__init__(f"the browser could not load it ({code}){remedy}")
        self.url = url


async def render(devtools: DevTools, url: str, proxy_rules: str) -> Page:
    # A context of its own keeps cookies and caches in memory, and can have a proxy that the rest of the browser lacks.
    context = await devtools.call("Target.createBrowserContext", proxyServer=proxy_rules, proxyBypassList="<-loopback>")
    await devtools.call("Browser.setDownloadBehavior", behavior="deny", **context)
    target = await devtools.call("Target.createTarget", url="about:blank", **context)
    devtools.session = (await devtools.call("Target.attachToTarget", flatten=True, **target))["sessionId"]
    return await _Tab(devtools, target["targetId"]).read(url)


class _Tab:
    def __init__(self, devtools: DevTools, frame_id: str) -> None:
        self._devtools = devtools
        self._frame_id = frame_id
        self._url = ""
        self._navigation: tuple[str, str] = ("", "")  # The id and URL of the latest request for the top document.
        self._requests: set[str] = set()  # Those in flight that may bring text.
        self._was_loading = False  # At some time since the last look.
        self._has_stream = False
        self._no_store = False
        devtools.on_event = self._on_event

    async def read(self, url: str) -> Page:
        call = self._devtools.call
        await asyncio.gather(
            call("Page.enable"),
            call("Network.enable", maxTotalBufferSize=0, maxResourceBufferSize=0),
            call("Emulation.setDeviceMetricsOverride", **VIEWPORT),
            call("Page.addScriptToEvaluateOnNewDocument", source=WATCH),
        )
        if code := (await call("Page.navigate", url=url)).get("errorText"):
            raise NotLoaded(self._navigation[1], code)
        still_loading = await self._settle()
        # The page's scripts cannot have replaced the built-ins of an isolated world.
        world = await call("Page.createIsolatedWorld", frameId=self._frame_id)
        html = await self._evaluate(SNAPSHOT, contextId=world["executionContextId"])
        return Page(self._url, html, still_loading, self._no_store)

    async def _settle(self) -> bool:
        """Wait for the text to stop changing. Returns whether more may have been on its way."""
        started = changed = time.monotonic()
        due = started + QUIET_S
        lengths = set()  # A clock or a carousel comes back to lengths that it has had, and so counts as no change.
        while True:
            await asyncio.sleep(POLL_S)
            length, is_reading, is_blank, timers_s = await self._progress()
            now = time.monotonic()
            if length not in lengths or self._was_loading:
                due = now + timers_s + QUIET_S
            if length not in lengths:
                changed = now
            lengths.add(length)
            is_loading = self._was_loading = is_reading or bool(self._requests)
            if now >= due and not (is_loading or is_blank or (self._has_stream and length < SHORT_CHARS)):
                return False
            if now - changed > PATIENCE_S and not (is_loading and is_blank):
                return is_loading
            if now - started > MAX_WAIT_S:
                return True

    async def _progress(self) -> Any:
        with suppress(CommandFailed):  # As when it is between two documents.
            return await self._evaluate("searchweaveProgress()")
        return 0, True, True, 0

    async def _evaluate(self, script: str, **options: Any) -> Any:
        try:
            async with asyncio.timeout(UNRESPONSIVE_S):
                reply = await self._devtools.call("Runtime.evaluate", expression=script, returnByValue=True, **options)
        except TimeoutError:
            raise ProviderError("unreadable", f"it did not respond for {UNRESPONSIVE_S} s") from None
        if "exceptionDetails" in reply:
            raise CommandFailed(reply["result"].get("description", "").partition("\n")[0])
        return reply["result"]["value"]

    def _on_event(self, method: str, event: Fields) -> None:
        is_top = event.get("frameId") == self._frame_id
        if method == "Network.responseReceived" and event["type"] in ("Document", "XHR", "Fetch"):
            headers = {name.lower(): value.lower() for name, value in event["response"]["headers"].items()}
            self._no_store |= "no-store" in headers.get("cache-control", "")
        match method:
            # A worker's script has no loader, and its end is not reported here.
            case "Network.requestWillBeSent" if event.get("type") in BRINGS_TEXT and event["loaderId"]:
                self._requests.add(event["requestId"])
                if is_top and event["type"] == "Document":
                    self._navigation = event["requestId"], event["request"]["url"]
            # Nor is the end of a frame from another site, or of a body that no script reads. watch.js sees the rest.
            case "Network.responseReceived" if event["type"] in ("Document", "Fetch"):
                self._finish(event["requestId"])
                if is_top and event["type"] == "Document":
                    _check(event["response"], is_first=not self._url)
            case "Network.loadingFinished" | "Network.loadingFailed":
                if event["requestId"] == self._navigation[0] and event.get("canceled") is False:
                    raise NotLoaded(self._navigation[1], event["errorText"])
                self._finish(event["requestId"])
            case "Page.frameNavigated" if event["frame"]["id"] == self._frame_id:
                self._requests.clear()
                self._move_to(event["frame"]["url"] + event["frame"].get("urlFragment", ""))
            case "Page.navigatedWithinDocument" if is_top:
                self._move_to(event["url"])
            case "Page.javascriptDialogOpening":
                self._devtools.send("Page.handleJavaScriptDialog", accept=False)
            case "Inspector.targetCrashed":
                raise ProviderError("unreadable", "it crashed the browser, perhaps for lack of memory")
            case _ if method in STREAMS:
                self._has_stream = True

    def _finish(self, request_id: str) -> None:
        self._was_loading |= request_id in self._requests
        self._requests.discard(request_id)

    def _move_to(self, url: str) -> None:
        if url.startswith(("http://", "https://")):
            self._url = url


def _check(response: Fields, is_first: bool) -> None:
    """An error ends the visit at once, so that no bot check is worked through."""
    status, kind = response["status"], response["mimeType"]
    if status >= 400:
        message = f"HTTP {status} {responses.get(status, '')}".strip()
        raise ProviderError("unreadable", message, obstacle="gone" if status in (404, 410) else None)
    if is_first and kind not in ("text/html", "application/xhtml+xml"):
        raise ProviderError("unreadable", f"it is {kind or 'a download'}, not a web page; read it with direct")
