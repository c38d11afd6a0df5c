"""This module defines the roles and their permissions. Whatever is not granted is refused."""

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
    SEND = auto()  # This allows sending tables, reports, appeals and address checks.
    READ_FEED = auto()
    READ_PLAY = auto()  # This covers ratings, and tables without addresses and devices.
    READ_CASES = auto()  # This also covers flags, reports, accounts, scans and aliases.
    MODERATE = auto()  # This also allows reading appeals and the audit log.
    ADMINISTER = auto()
    READ_ADDRESSES = auto()  # This covers raw addresses, devices and identities.


_GRANTS = {
    Role.SERVER: {Permission.SEND, Permission.READ_FEED, Permission.READ_PLAY},
    Role.ANALYST: {Permission.READ_PLAY, Permission.READ_CASES},
    Role.MODERATOR: {Permission.READ_PLAY, Permission.READ_CASES, Permission.MODERATE},
    Role.ADMIN: set(Permission),
}


@dataclass(frozen=True, slots=True)
class Actor:
    """An actor is whoever makes a request. Tokens and a user with the same name are one person."""

    name: str
    role: Role
    password_only: bool = False  # The actor signed in to the console with nothing but a password.

    def may(self, permission: Permission) -> bool:
        if permission is Permission.READ_ADDRESSES and self.password_only:
            return False
        return permission in _GRANTS[self.role]

    def require(self, permission: Permission) -> None:
        if permission not in _GRANTS[self.role]:
            raise ForbiddenError("role", role=message(f"staff.{self.role}"))
        if not self.may(permission):
            raise ForbiddenError("needs_second_factor")


# Commands act as an admin, because whoever runs one can read the database anyway.
OPERATOR = Actor("command line", Role.ADMIN)
