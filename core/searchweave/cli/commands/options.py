"""Flags that several commands take."""

from typing import Annotated

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

# For commands whose arguments may be a key or look like a flag: the parser would quote whatever it refuses.
ANY_ARGUMENTS = {"allow_extra_args": True, "ignore_unknown_options": True}
