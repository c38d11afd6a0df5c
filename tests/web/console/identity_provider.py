"""This module runs npm's `oidc-provider` on loopback, for the tests of single sign-on."""

import json
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fairplay.core.settings import OidcSettings
from tests.support import missing

CLIENT_SECRET = "the client's secret: +/%&"
_FOLDER = Path(__file__).parents[2] / "oidc_provider"


@dataclass
class IdentityProvider:
    settings: OidcSettings
    process: subprocess.Popen
    people_file: Path

    def knows(self, subject: str, name: object, groups: object, **claims: object) -> None:
        """Make this the only person whom the provider knows."""
        person = {"preferred_username": name, "groups": groups, **claims}
        self.people_file.write_text(json.dumps({subject: person}))


@contextmanager
def identity_provider(console_origin: str, folder: Path) -> Iterator[IdentityProvider]:
    if not shutil.which("node") or not (_FOLDER / "node_modules").exists():
        missing("the identity provider is not installed: run `npm ci` in tests/oidc_provider")
    redirect_url, people_file = f"{console_origin}/console/sso/callback", folder / "people.json"
    command = ["node", _FOLDER / "provider.js", redirect_url, CLIENT_SECRET, people_file]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            issuer = next(line.split()[1] for line in process.stdout if line.startswith("issuer "))
            settings = OidcSettings(
                issuer=issuer,
                client_id="fairplay",
                client_secret=CLIENT_SECRET,
                redirect_url=redirect_url,
                admins=["security"],
                moderators=["support"],
                analysts=["data"],
            )
            yield IdentityProvider(settings, process, people_file)
        finally:
            process.terminate()
