import asyncio

import pytest

from searchweave import ProviderError
from searchweave_browser import page
from standins import Reply

INTRO = "<h1>Harbour office</h1><p>We publish the times of high and low water for every port on this coast.</p>"
TEXT = "High water at Brest is at noon today, and low water follows at six."
SHOW = "const show = (text) => (document.querySelector('#late').textContent = text);"


def shell(script, body=INTRO):
    return f"<title>Tides</title><body>{body}<p id=late></p><script>{SHOW}{script}</script>"


async def test_text_that_comes_after_a_timer_and_a_slow_request_is_waited_for(read, site):
    async def slow_body():
        await asyncio.sleep(0.8)
        yield TEXT.encode()

    site.files["/"] = shell("onload = () => setTimeout(() => fetch('/text').then((r) => r.text()).then(show), 800)")
    site.files["/text"] = Reply(slow_body(), delay=0.8)
    response = await read()
    assert (response.title, response.notes, response.obstacle) == ("Tides", [], None)
    assert response.content.endswith(TEXT)


async def test_a_placeholder_is_waited_out(read, site):
    site.files["/"] = shell("show('Loading tides…'); new Worker('/worker.js').onmessage = (event) => show(event.data)")
    site.files["/worker.js"] = f"setTimeout(() => postMessage('{TEXT}'), 1000)"
    assert (await read()).content.endswith(TEXT)


async def test_the_page_is_read_as_it_is_shown(read, site, make_site):
    script = """
        alert("Welcome");
        fetch("/unread").then((response) => (window.unread = response));
        customElements.define("tide-card", class extends HTMLElement {
          connectedCallback() {
            this.attachShadow({ mode: "closed" }).innerHTML =
              "<style>:host { display: block }</style>Port of <slot name=port></slot>, <slot name=time>at noon</slot>";
          }
        });
        new IntersectionObserver(([{ isIntersecting }]) => isIntersecting && show("Marée basse")).observe(late);
    """
    with make_site() as other:
        other.files["/"] = "<p>An advertisement</p>"
        body = f"""<meta charset=windows-1252><main>{INTRO}<noscript>Please enable JavaScript.</noscript>
            <form><input name=matches></form>
            <tide-card><b slot=port>Brest</b><i slot=unused>Not shown</i></tide-card>
            <tide-card><b slot=port>Cork</b><span slot=time>at one</span></tide-card>
            <iframe src=/frames/table></iframe><iframe src={other.url}></iframe>
            <iframe src={other.url} width=100% title=Chart></iframe><div style="height: 4000px"></div>"""
        site.files["/"] = shell(script, body)
        site.files["/unread"] = Reply("Counted", headers={"Cache-Control": "no-store"})
        site.files["/frames/table"] = "<p>See <a href=neaps>the neaps</a>.</p>"
        response = await read(admitted=[f"127.0.0.1:{other.port}"])
    assert response.content.split("\n\n")[2:] == [
        "Port of **Brest**, at noon",
        "Port of **Cork**, at one",
        f"See [the neaps]({site.url}/frames/neaps).",
        f"[Chart]({other.url}/)",
        "Marée basse",
    ]
    assert not response.notes


async def test_style_sheets_decide_what_is_text(read, site):
    sheet = """.off { display: none } .unseen { visibility: hidden } .seen { visibility: visible }
        .far { position: absolute; left: -9999px } .faint { opacity: 0 } .row { display: flex } .on { display: block }
        .tiny { font-size: 0 } .listing { white-space: pre; font-family: monospace }"""
    site.files["/"] = f"""<style>{sheet}</style><nav><a href=/home>Home</a></nav><main>{INTRO}
        <p><span class=off>$99</span><span>$49</span><span class=tiny>9</span></p>
        <div class=off>Error: payment failed</div><p class=far>Far away</p><p class=unseen>Unseen</p>
        <div class=unseen><p class=seen>Seen</p></div><p class=faint>Faint</p><p hidden class=on>Shown</p>
        <div class=row><span>amount</span><span>integer</span></div><div class=listing>if low:\n    wait()</div>
        <button aria-controls=why>Why?</button><div id=why class=off>The moon.</div>
        <div class=unseen><p>{TEXT * 2}</p><p>{TEXT * 2}</p></div></main>"""
    response = await read()
    assert response.full.text.split("\n\n")[3:] == [
        *("$49", "Seen", "Faint", "Shown", "amount integer", "```\nif low:\n    wait()\n```", "Why?", "The moon."),
        *[f"[hidden: {TEXT * 2}]"] * 2,
    ]
    assert response.full.text.startswith("[Home]") and "Home" not in response.content


async def test_redirects_and_hash_routes_are_followed_to_their_end(read, site):
    body = f"{INTRO}<h2 id=brest><a href='#/brest?id=brest'>Brest</a></h2><p>See also <a href='#/cork'>Cork</a>.</p>"
    site.files["/older"] = f"<meta http-equiv=Refresh content='1; URL=/old#/brest'>{INTRO}"
    site.files["/old"] = "<script>location.replace('/docs/' + location.hash)</script>"
    site.files["/docs/"] = shell(
        f"onhashchange = () => show('{TEXT}' + location.hash); location.hash += '/today'", body
    )
    response = await read("/older")
    assert "## Brest\n" in response.content
    assert response.links == {f"{site.url}/docs/#/cork": "Cork"}
    assert response.url == f"{site.url}/docs/#/brest/today"
    assert response.content.endswith(f"{TEXT}#/brest/today")


async def test_a_page_that_never_rests_is_read_with_a_note(read, site, monkeypatch):
    monkeypatch.setattr(page, "PATIENCE_S", 0.5)
    site.files["/"] = shell("fetch('/poll'); setInterval(() => show(Date.now()), 50)")
    site.files["/poll"] = Reply(delay=600)
    response = await read()
    assert response.content.startswith("# Harbour office")
    assert response.notes == ["it was still loading when it was read, so text may be missing"]


@pytest.mark.parametrize(
    ("reply", "message", "obstacle"),
    [
        (Reply(INTRO, 404), "HTTP 404 Not Found", "gone"),
        (Reply(shell("location = '/passed'"), 403), "HTTP 403 Forbidden", None),
        (Reply("%PDF-1.4", headers={"Content-Type": "application/pdf"}), "application/pdf, not a web page", None),
    ],
    ids=["gone", "bot check", "PDF"],
)
async def test_what_is_not_a_page_is_refused(read, site, reply, message, obstacle):
    site.files["/"] = reply
    with pytest.raises(ProviderError, match=message) as raised:
        await read()
    assert (raised.value.kind, raised.value.obstacle) == ("unreadable", obstacle)
