"""Who may do what. Whatever is not granted here is refused."""

from dataclasses import dataclass
from enum import StrEnum, auto

from fairplay.core.messages.catalog import message
from fairplay.moderation.refusals import ForbiddenError


class Role(StrEnum):
    SERVER = auto()
    ANALYST = auto()
    MODERATOR = auto()
    ADMIN = auto()


class Permission(StrEnum):
    SEND = auto()  # Tables, reports, appeals and address checks.
    READ_FEED = auto()
    READ_PLAY = auto()  # Ratings, and tables without addresses and devices.
    READ_CASES = auto()  # Also flags, reports, accounts, scans and aliases.
    MODERATE = auto()  # Also reading appeals and the audit log.
    ADMINISTER = auto()


_GRANTS = {
    Role.SERVER: {Permission.SEND, Permission.READ_FEED, Permission.READ_PLAY},
    Role.ANALYST: {Permission.READ_PLAY, Permission.READ_CASES},
    Role.MODERATOR: {Permission.READ_PLAY, Permission.READ_CASES, Permission.MODERATE},
    Role.ADMIN: set(Permission),
}


@dataclass(frozen=True, slots=True)
class Actor:
    """The name is the identity: tokens and users with one name are one person."""

    name: str
    role: Role

    def may(self, permission: Permission) -> bool:
        return permission in _GRANTS[self.role]

    def require(self, permission: Permission) -> None:
        if not self.may(permission):
            raise ForbiddenError("role", role=message(f"console.staff.{self.role}"))


# Whoever runs a command can read the database anyway.
OPERATOR = Actor("command line", Role.ADMIN)
