from searchweave.installer.command import Launch
from searchweave.installer.targets import target

COMMAND, ENV = ["/opt/uvx", "--from", "/src", "searchweave"], {"SEARCHWEAVE_CONFIG": "/etc/mine.toml"}
PLAIN = {"command": "/opt/uvx", "args": COMMAND[1:], "env": ENV}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def install(client, project=False):
    report = target(client, project).install(Launch(COMMAND, ENV))
    return "\n".join(report.done + report.notes)


def uninstall(client, project=False):
    return "\n".join(target(client, project).uninstall())


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
