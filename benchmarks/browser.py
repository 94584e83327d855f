"""Whether `browser` reads script-built pages whole, and how long a fetch of one takes.

    uv run --extra browser python -m benchmarks.browser

It needs npm and a browser. The pages are built from React, Vue and docsify in a temporary folder, and served on
loopback. Each time is a whole fetch through the server: direct's attempt, a new browser, and the conversion. Exits 1 if
a target is missed.
"""

import asyncio
import json
import mimetypes
import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.driver import SEARCHWEAVE, Row, command_line, interleaved, launched, print_table
from standins import Reply, StandIn
from standins.corpus import SUBJECTS

PACKAGES = ("react@18.3.1", "react-dom@18.3.1", "vue@3.5.13", "docsify@4.13.1")
TARGET_S = 2.5
API_DELAY_S = 0.3
SECTIONS = [{"title": title, "text": " ".join(sentences)} for title, *sentences in SUBJECTS]

REACT = f"""<div id="root"></div>
<script src="/react/umd/react.production.min.js"></script>
<script src="/react-dom/umd/react-dom.production.min.js"></script>
<script>
  const h = React.createElement;
  const Section = ({{ title, text }}) => h("section", null, h("h2", null, title), h("p", null, text));
  const sections = {json.dumps(SECTIONS)}.map((section) => h(Section, section));
  ReactDOM.createRoot(root).render(h("main", null, h("h1", null, "Tides"), ...sections));
</script>"""
LATE = """<div id="app"></div>
<script src="/vue/dist/vue.global.prod.js"></script>
<script>
  onload = () => Vue.createApp({
    data: () => ({ sections: [] }),
    async mounted() { this.sections = await (await fetch("/sections.json")).json() },
    template: `<main><h1>Tides</h1><p>Notes from the harbour office, for those who are new to this coast.</p>
      <section v-for="each in sections"><h2>{{ each.title }}</h2><p>{{ each.text }}</p></section></main>`,
  }).mount("#app");
</script>"""
DOCS = """<div id="app"></div>
<script>$docsify = { name: "Harbour manual", loadSidebar: true }</script>
<script src="/docsify/lib/docsify.min.js"></script>"""
PLAIN = "<main><h1>Tides</h1>" + "".join("<h2>{title}</h2><p>{text}</p>".format(**each) for each in SECTIONS)
FILES = {
    "/react.html": REACT,
    "/late.html": LATE,
    "/sections.json": json.dumps(SECTIONS),
    "/docs/index.html": DOCS,
    "/docs/README.md": "# Harbour manual\n\nChoose a chapter.",
    "/docs/_sidebar.md": "- [Home](/)\n- [Tides](tides.md)",
    "/docs/tides.md": "# Tides\n\n" + "\n\n".join("## {title}\n\n{text}".format(**each) for each in SECTIONS),
    "/plain.html": PLAIN,
}
# Each page's path, and the provider that should read it.
PAGES = {
    "React page": ("/react.html", "browser"),
    f"Vue page that fetches its text after loading ({API_DELAY_S} s)": ("/late.html", "browser"),
    "docsify site at a hash route": ("/docs/index.html#/tides", "browser"),
    "Plain page": ("/plain.html", "direct"),
}


def respond(modules, request):
    path, module = request.path, modules / request.path.lstrip("/")
    if path not in FILES and not module.is_file():
        return Reply(status=404)
    kind = mimetypes.guess_type(path)[0] or "text/plain"
    head = "<!doctype html><title>Tides</title>" if kind == "text/html" else ""
    body = head + FILES[path] if path in FILES else module.read_bytes()
    return Reply(body, headers={"Content-Type": kind}, delay=API_DELAY_S * path.endswith(".json"))


async def rows(site, rounds):
    variables = {
        "SEARCHWEAVE_PRIVATE_HOSTS": f"127.0.0.1:{site.port}",
        "BROWSER_EXECUTABLE": os.environ.get("BROWSER_EXECUTABLE", ""),
        "EXA_API_KEY": "unused",  # The server starts only if it can search.
    }
    async with launched(SEARCHWEAVE, variables) as client:

        async def fetch(path, provider):
            answer = await client.call("fetch", url=site.url + path, fresh=True)
            expected = [f"via {provider}", *(words for section in SECTIONS for words in section.values())]
            if missing := [words for words in expected if words not in answer.text]:
                sys.exit(f"The reply for {path} lacks {missing}:\n{answer.text}")
            return answer.seconds

        medians = await interleaved(rounds, *(partial(fetch, *page) for page in PAGES.values()))
    for (name, (_, provider)), seconds in zip(PAGES.items(), medians, strict=True):
        yield Row.at_most(1, f"{name}, whole, by {provider}", seconds * 1000, TARGET_S * 1000, "ms", "limit")


def main():
    parser = command_line(__doc__)
    parser.add_argument("--modules", type=Path, help="a node_modules folder that already has the packages")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if not arguments.modules:
            npm = shutil.which("npm") or sys.exit("It needs npm on the PATH.")
            install = [npm, "install", "--prefix", folder, "--ignore-scripts", "--loglevel=error", *PACKAGES]
            subprocess.run(install, stdout=sys.stderr, check=True)
        with StandIn(partial(respond, arguments.modules or Path(folder, "node_modules"))) as site:
            return asyncio.run(print_table(rows(site, arguments.rounds), arguments.rounds))


if __name__ == "__main__":
    sys.exit(main())
