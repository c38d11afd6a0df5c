"""This module writes the reference of commands, settings, routes and Python names from the code.

Each generator yields lines of Markdown, which replace a `<!-- generated: NAME -->` in a page.
"""

import inspect
import json
from collections import defaultdict
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from typer.main import get_command

from fairplay.cli.app import app
from fairplay.core.settings import Environment, Settings
from fairplay.core.variables import variable_name
from fairplay.moderation.access.roles import Actor, Permission, Role
from fairplay.store.workspace import open_workspace
from fairplay.web.app import create_app


def commands():
    """Yield a section for each command, with its usage, description and options."""
    for name, command in sorted(get_command(app).commands.items()):
        yield from _command(f"fairplay {name}", command, level=3)


def _command(name, command, level):
    yield from (f"{'#' * level} {name}", "", inspect.cleandoc(command.help), "")
    if subcommands := getattr(command, "commands", None):
        for word, subcommand in subcommands.items():
            yield from _command(f"{name} {word}", subcommand, level + 1)
        return
    context = command.context_class(command, info_name=name)
    yield from ("```text", " ".join([name, *command.collect_usage_pieces(context)]), "```", "")
    described = filter(None, (each.get_help_record(context) for each in command.params))
    rows = [(f"<code>{_escaped(usage)}</code>", text) for usage, text in described if text]
    yield from _table(("argument or option", "meaning"), rows)


def settings():
    """Yield a section for each section of the settings, with a row for each setting."""
    for section, model in Settings():
        yield from (f"### {section}", "", inspect.getdoc(model), "")
        defaults = model.model_dump(mode="json")
        rows = [
            (
                f"`{name}`<br><small>{variable_name(section, name)}</small>",
                f"`{json.dumps(defaults[name])}`",
                field.description,
            )
            for name, field in type(model).model_fields.items()
        ]
        yield from _table(("setting and variable", "default", "meaning"), rows)


def routes():
    """Yield a section for each route, and then one for each object that the routes use."""
    with (
        TemporaryDirectory() as home,
        open_workspace(Environment(Path(home), None, Settings())) as workspace,
    ):
        document = create_app(workspace).openapi()
    by_subject = defaultdict(list)
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            by_subject[operation["tags"][0]] += _route(f"{method.upper()} {path}", operation)
    for subject, lines in by_subject.items():
        yield from (f"### {subject.capitalize()}", "", *lines)
    yield from ("## Objects", "")
    for name, schema in sorted(document["components"]["schemas"].items()):
        yield from _object(name, schema)


def _route(title, operation):
    yield from (f"#### `{title}`", "", operation.get("description", f"{operation['summary']}."), "")
    if permission := operation.get("x-permission"):
        roles = [f"`{role}`" for role in Role if Actor("", role).may(Permission(permission))]
        yield f"- Roles: {', '.join(roles)}"
    if body := operation.get("requestBody"):
        yield f"- Body: {_content(body)}"
    for status, response in operation["responses"].items():
        if status.startswith("2"):
            yield f"- Answer: {status}, {_content(response)}"
    yield ""
    parameters = operation.get("parameters", ())
    rows = [_field(each["name"], each["schema"], each["required"]) for each in parameters]
    yield from _table(("parameter", "type", "notes"), rows)


def _content(body):
    forms = [
        _type(form.get("schema", {})) if media_type == "application/json" else f"`{media_type}`"
        for media_type, form in body.get("content", {}).items()
    ]
    return " or ".join(forms) or "no body"


def _object(name, schema):
    yield from (f"#### {name} {{#object-{name}}}", "", schema.get("description", ""), "")
    if "properties" not in schema:
        yield from (_type(schema), "")
    required = schema.get("required", ())
    fields = schema.get("properties", {}).items()
    rows = [_field(field, each, field in required) for field, each in fields]
    yield from _table(("field", "type", "notes"), rows)


def _field(name, schema, required):
    notes = [schema.get("description", "")]
    if schema.get("default") is not None:
        notes.append(f"The default is `{json.dumps(schema['default'])}`.")
    elif not required:
        notes.append("Optional.")
    return f"`{name}`", _type(schema), " ".join(notes)


def _type(schema):
    """Describe a JSON schema in a few words, with links to the objects that it names."""
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return f"[{name}](#object-{name})"
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return " or ".join(map(_type, choices))
    if values := schema.get("enum") or ("const" in schema and [schema["const"]]):
        return ", ".join(f"`{value}`" for value in values)
    if isinstance(schema.get("items"), dict):
        return f"list of {_type(schema['items'])}"
    if isinstance(schema.get("additionalProperties"), dict):
        return f"map to {_type(schema['additionalProperties'])}"
    return schema.get("format") or schema.get("type", "any value")


def module(name):
    """Yield an instruction to mkdocstrings for each public name of a module."""
    for public in import_module(name).__all__:
        yield from (f"::: {name}.{public}", "")


def _table(titles, rows):
    if rows:
        for row in (titles, ["---"] * len(titles), *rows):
            yield f"| {' | '.join(' '.join(cell.split()).replace('|', '&#124;') for cell in row)} |"
        yield ""


def _escaped(text):
    return text.replace("<", "&lt;").replace(">", "&gt;")


GENERATORS = {each.__name__: each for each in (commands, settings, routes, module)}
