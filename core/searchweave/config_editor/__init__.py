"""The work of the `config` and `keys` commands: checking what was typed, and writing it to the config file."""
