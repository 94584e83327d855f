"""Installs the real clients of our routes, and runs checks.py among them with loopback as the only network.

    python -m tests.real_apps [PYTEST ARGUMENTS]

It needs Linux, `unshare`, uv, Chromium or Chrome, and Node 20 or later. The clients are kept in .nox/apps.
"""

import subprocess
import sys
from pathlib import Path

from tests.real_clients.__main__ import pytest_on_loopback

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
FOLDER = ROOT / ".nox/apps"
FROM_PYPI = [
    "firecrawl-py==4.55.0",
    "langchain==1.7.1",
    "langchain-community==0.4.2",
    "pydantic-ai-slim==2.82.0",
    "pytest-asyncio",
    "schemathesis==4.32.5",
    "tavily-python==0.8.5",
]
FROM_NPM = ["@deepseek-ai/cordis@4.0.1", "@deepseek-ai/dsh-web@0.1.0-rc.8", "@tavily/core@0.5.2"]
# It has a folder of its own, to leave out its peer dependencies: browser drivers and vendors' SDKs.
LANGCHAIN_JS = ["@langchain/community@1.1.29", "@langchain/core@1.5.1", "--legacy-peer-deps"]
NPM_INSTALL = ["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix"]


def main():
    ours = [f"--editable={ROOT / folder}" for folder in (".", "plugins/exa", "plugins/deepseek")]
    for command in (
        ["uv", "venv", "--quiet", "--allow-existing", "--python", sys.executable, FOLDER],
        ["uv", "pip", "install", "--quiet", "--python", FOLDER, *FROM_PYPI, *ours],
        [*NPM_INSTALL, FOLDER, *FROM_NPM],
        [*NPM_INSTALL, FOLDER / "langchain", *LANGCHAIN_JS],
    ):
        subprocess.run(command, check=True)
    return pytest_on_loopback(FOLDER / "bin/python", HERE / "checks.py")


if __name__ == "__main__":
    sys.exit(main())
