"""Where settings come from: the environment, then the config file."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar, get_args, get_origin

from pydantic import AliasChoices, BaseModel, SecretStr, ValidationError

from searchweave.config.settings import PREFIX, UNPREFIXED, typed_path
from searchweave.contract.errors import ConfigError, first_complaint
from searchweave.contract.text import one_line, split_list

Model = TypeVar("Model", bound=BaseModel)

PATH_SETTINGS = ("ca_bundle", "store")
# What MCP clients and shells leave behind when the variable that they were to expand is not set.
_PLACEHOLDER = re.compile(r"\$\{[^}]*\}|\{env:[^}]*\}|%\w+%|\$(env:)?[A-Z_][A-Z0-9_]*")
_AMOUNT = re.compile(r"[0-9]{1,9}(\.[0-9]*)?|\.[0-9]+")
_PADDING = " \t\r\n\ufeff\u200b\xa0\u3000"


@dataclass(frozen=True)
class Found:
    value: Any
    origin: str


@dataclass(frozen=True)
class Config:
    """In each method, `provider` is the name of a provider, or None for the core's own settings."""

    environ: Mapping[str, str]
    path: Path
    file: Mapping[str, Any]

    @classmethod
    def load(cls, environ: Mapping[str, str]) -> Self:
        path = config_path(environ)
        return cls(environ, path, _with_absolute_paths(cls.parse(environ, path, read_file(path)).file, path))

    @classmethod
    def parse(cls, environ: Mapping[str, str], path: Path, text: str) -> Self:
        """The file's values as they are written, with its paths unchecked."""
        if not text:
            return cls(environ, path, {})
        import tomllib

        try:
            return cls(environ, path, _lower_keys(tomllib.loads(text), path))
        except tomllib.TOMLDecodeError as error:
            raise ConfigError(f"{path} is not valid TOML: {_explain_syntax_error(str(error), text)}") from None

    def read(self, model: type[Model], provider: str | None = None) -> Model:
        found = {field: each for field in model.model_fields if (each := self.find(model, field, provider))}
        values = {field: _as_field_type(each, model.model_fields[field].annotation) for field, each in found.items()}
        try:
            return model.model_validate(values, by_alias=False, by_name=True)
        except ValidationError as error:
            field, complaint = first_complaint(error)
            origin = found[field].origin if field in found else f"the settings of {provider}"
            raise ConfigError(f"{origin}: {complaint}") from None

    def find(self, model: type[BaseModel], field: str, provider: str | None = None) -> Found | None:
        return next((each for each in self._candidates(model, field, provider) if not is_unset(each.value)), None)

    def placeholder(self, model: type[BaseModel], field: str, provider: str | None = None) -> str | None:
        """Where this setting was given as a placeholder that nothing expanded, if it was."""
        candidates = self._candidates(model, field, provider)
        return next((each.origin for each in candidates if each.value != "" and is_unset(each.value)), None)

    def _candidates(self, model: type[BaseModel], field: str, provider: str | None) -> list[Found]:
        names = variables(model, field, provider)
        candidates = [Found(tidy(self.environ[name]), name) for name in names if name in self.environ]
        table = self.file.get(provider) if provider else self.file
        if isinstance(table, dict) and field in table:
            value = table[field]
            origin = f"{provider}.{field}" if provider else field
            candidates.append(Found(tidy(value) if isinstance(value, str) else value, f"{origin} in {self.path}"))
        # The bare name may be another program's, so it comes last, and counts only if it is an amount.
        if not provider and field == "daily_budget_usd":
            bare = tidy(self.environ.get(field.upper(), ""))
            candidates += [Found(bare, field.upper())] if _AMOUNT.fullmatch(bare) else []
        return candidates


def config_path(environ: Mapping[str, str]) -> Path:
    named = tidy(environ.get(f"{PREFIX}CONFIG", ""))
    if not is_unset(named):
        return typed_path(named)
    from platformdirs import user_config_path

    return user_config_path("searchweave", appauthor=False) / "config.toml"


def read_file(path: Path) -> str:
    """The text of a file that a user saved, or nothing if there is no such file."""
    try:
        data = path.read_bytes()
        return data.decode(json.detect_encoding(data))
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ConfigError(f"{path} is not UTF-8 text (line {line}); save it as UTF-8") from None


def variable(field: str, provider: str | None = None) -> str:
    return (f"{provider}_{field}" if provider else PREFIX + field).upper().replace("-", "_")


def tidy(text: str) -> str:
    """A value without the spaces and quotes that were pasted with it."""
    text = text.strip(_PADDING)
    quoted = re.fullmatch(r"""["'“‘]([^"']*)["'”’]""", text)
    return quoted[1].strip(_PADDING) if quoted else text


def is_unset(value: object) -> bool:
    return isinstance(value, str) and (not value or bool(_PLACEHOLDER.fullmatch(value)))


def is_relative_path(value: str) -> bool:
    """Whether the value of one of PATH_SETTINGS needs a folder to start from."""
    return not (is_unset(value) or re.match(r"(?i)memory$|~|\w+://", value))


def types_in(annotation: Any) -> list[Any]:
    """A field's type and the members of its union, with `list[str]` as `list`."""
    return [get_origin(each) or each for each in (annotation, *get_args(annotation))]


def variables(model: type[BaseModel], field: str, provider: str | None) -> list[str]:
    """Every variable that gives this setting, the one that wins first."""
    usual = variable(field, provider)
    if not provider:
        return [usual, field.upper()] if field in UNPREFIXED else [usual]
    alias = model.model_fields[field].validation_alias if field in model.model_fields else None
    aliases = alias.choices if isinstance(alias, AliasChoices) else [alias]
    return [usual, *(name.upper() for name in aliases if isinstance(name, str) and name != field)]


def _as_field_type(found: Found, annotation: Any) -> Any:
    """A value in the form that its field takes: a key as clean text, and a list split into its items."""
    types = types_in(annotation)
    if SecretStr in types:
        if not isinstance(secret := found.value, str):
            raise ConfigError(f"{found.origin}: it should be text in quotes")
        if not (secret.isascii() and secret.isprintable()):
            raise ConfigError(f"{found.origin}: it holds a line break or a character that is not ASCII; paste it again")
        return secret
    return split_list(found.value) if list in types and isinstance(found.value, str) else found.value


def _lower_keys(table: dict[str, Any], path: Path) -> dict[str, Any]:
    lowered: dict[str, Any] = {}
    for key, value in table.items():
        if key.lower() in lowered:
            raise ConfigError(f"{path} has {one_line(key.lower())} twice, in different case; keep one")
        lowered[key.lower()] = _lower_keys(value, path) if isinstance(value, dict) else value
    return lowered


def _with_absolute_paths(written: Mapping[str, Any], config: Path) -> dict[str, Any]:
    """A relative path starts at the config file, since each client runs the server in a folder of its own."""
    file = dict(written)
    for field in PATH_SETTINGS:
        path = tidy(value) if isinstance(value := file.get(field), str) else ""
        if is_relative_path(path):
            if re.search(r"[\x00-\x1f]", path):  # As from "C:\temp\new.db".
                raise ConfigError(f"{field} in {config}: write a path with backslashes in 'single quotes'")
            file[field] = str(config.absolute().parent / path)
    return file


def _explain_syntax_error(complaint: str, text: str) -> str:
    """The parser's complaint with its line, and the likely slip. The line is not quoted, as it may hold a key."""
    lines = text.rstrip("\r\n").split("\n")
    complaint = complaint.replace("at end of document", f"at line {len(lines)}")
    number = re.search(r"at line (\d+)", complaint)
    line = lines[min(int(number[1]), len(lines)) - 1] if number else ""
    if unseen := next((each for each in line.rstrip("\r") if not each.isprintable() and each != "\t"), None):
        return f"{complaint}; that line holds the invisible character U+{ord(unseen):04X}, so type it again"
    if not re.search(r"[=\[\]\"']", line):
        return f"{complaint}; a line is name = value, a [table] or a # comment"
    if "\\" in line:
        return f"{complaint}; write a path with backslashes in 'single quotes'"
    if re.match(r"""[^=#]*=\s*[^\s"'\[{]""", line) and not complaint.startswith("Cannot"):
        return f'{complaint}; text needs "straight quotes", and true, false and numbers are written plainly'
    return complaint
