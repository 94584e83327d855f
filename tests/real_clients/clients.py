"""The real clients: their packages, and how to run one turn of each against the stub model."""

import json

PROMPT = "Look up tide tables."
PACKAGES = {
    "@anthropic-ai/claude-code": "2.1.358",
    "@openai/codex": "0.177.3",
    "@google/gemini-cli": "0.72.0",
    "opencode-ai": "1.19.5",
}
# What the user has in their home folder beforehand. PROJECT stands for the working folder.
OWN_FILES = {
    ".codex/config.toml": '# Mine\n[projects."PROJECT"]\ntrust_level = "trusted"\n',
    ".gemini/settings.json": '{\n  // Mine\n  "security": {"auth": {"selectedType": "gemini-api-key"}}\n}\n',
    ".config/opencode/opencode.jsonc": '{\n  // Mine\n  "autoupdate": false,\n}\n',
}


def claude_code(url):
    environment = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "stub",
        "ENABLE_TOOL_SEARCH": "false",  # Otherwise a model has to ask for a tool's definition first.
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    return ["claude", "--print", PROMPT, "--allowedTools", "mcp__searchweave"], environment


def codex(url):
    """The model is not in Codex's catalogue, which is when it keeps the least of a reply."""
    provider = f'model_providers.stub={{name = "stub", base_url = "{url}/v1", wire_api = "responses"}}'
    settings = ["--config", provider, "--config", "model_provider=stub", "--model", "stub"]
    return ["codex", "exec", "--skip-git-repo-check", *settings, PROMPT], {}


def gemini(url):
    environment = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "stub", "GEMINI_CLI_TRUST_WORKSPACE": "true"}
    return ["gemini", "--model", "gemini-2.5-flash", "--yolo", "--prompt", PROMPT], environment


def opencode(url):
    options = {"baseURL": f"{url}/v1", "apiKey": "stub"}
    model = {"modalities": {"input": ["text", "image"], "output": ["text"]}}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"stub": model}}
    environment = {
        "OPENCODE_CONFIG_CONTENT": json.dumps({"provider": {"stub": provider}}),
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
    }
    return ["opencode", "run", "--model", "stub/stub", PROMPT], environment


# By the names that `searchweave install` takes. Each gives a command and its environment.
CLIENTS = {"claude-code": claude_code, "codex": codex, "gemini": gemini, "opencode": opencode}
