"""A small disk that really fills: a tmpfs in a user namespace, which needs no privilege."""

import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support import missing

PLENTY = 100_000


@dataclass(frozen=True)
class Disk:
    """It is mounted at ``path`` for commands that begin with ``enter``."""

    path: Path
    shell: subprocess.Popen[str]

    @property
    def enter(self) -> list[str]:
        return ["nsenter", f"--target={self.shell.pid}", "-U", "-m", "--preserve-credentials"]

    @property
    def from_outside(self) -> Path:
        return Path(f"/proc/{self.shell.pid}/root{self.path}")

    def leave_free(self, kibibytes: int) -> None:
        used = f"$(df -k --output=used {self.path} | tail -1)"
        options = f"remount,size=$(({used} + {kibibytes}))k"
        assert self.run(f"mount --options-mode=ignore -o {options} {self.path}")

    def run(self, line: str) -> bool:
        print(f"{line}; echo $?", file=self.shell.stdin, flush=True)
        return self.shell.stdout.readline() == "0\n"


@contextmanager
def small_disk(path: Path, user: str | None = None) -> Iterator[Disk]:
    """The mount ends with the shell that holds it, and that with its standard input."""
    holder = ["unshare", "--map-root-user", "--mount", "sh"]
    owner = {"user": user, "cwd": "/"}
    if not shutil.which("unshare") or subprocess.run([*holder, "-c", ":"], **owner).returncode:
        missing("this machine allows no user namespaces, so no small disk can be made")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(holder, text=True, **pipes, **owner) as shell:
        disk = Disk(path, shell)
        assert disk.run(f"mount -t tmpfs -o size={PLENTY}k,mode=700 tmpfs {path}")
        yield disk
