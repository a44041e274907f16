"""Fields as the JSON schema of a model's tool."""

from pathlib import Path
from typing import Any

import msgspec


def schema_of(struct: type[msgspec.Struct]) -> dict[str, Any]:
    (top,), parts = msgspec.json.schema_components([struct], schema_hook=_path_schema, ref_template="{name}")
    return _plain(top, parts)


def _path_schema(kind: type) -> dict[str, Any]:
    if kind is not Path:
        raise NotImplementedError
    return {"type": "string"}


def _plain(schema: dict[str, Any], parts: dict[str, Any]) -> dict[str, Any]:
    """Without references, nulls and bounds, which some models' APIs refuse and the operation checks anyway."""
    if "$ref" in schema:
        schema = parts[schema["$ref"]]
    plain = {key: schema[key] for key in ("type", "enum", "default", "required") if schema.get(key) not in (None, [])}
    if "enum" in plain and all(isinstance(value, str) for value in plain["enum"]):
        plain["type"] = "string"
    if "properties" in schema:
        plain["properties"] = {name: _plain(field, parts) for name, field in schema["properties"].items()}
    if plain.get("type") == "array":
        plain["items"] = _plain(schema.get("items", {}), parts)
    choices = [_plain(choice, parts) for choice in schema.get("anyOf", ()) if choice != {"type": "null"}]
    return plain | ({"anyOf": choices} if len(choices) > 1 else choices[0] if choices else {})
