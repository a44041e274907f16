"""A page's values as short text, from the descriptions that CDP sends of them."""

from bh_daemon.cdp.connection import Json


def shown(value: Json) -> str:
    if value["type"] == "string":
        return str(value["value"])
    if value["type"] == "boolean":
        return "true" if value["value"] else "false"
    if (preview := value.get("preview")) is None or value.get("subtype") not in (None, "array"):
        return str(value.get("description") or value.get("subtype") or value["type"])
    # Spelled like JSON, so that masking finds a secret by its key.
    items = [
        (item["name"], f'"{item["value"]}"' if item["type"] == "string" else item.get("value", item["type"]))
        for item in preview["properties"]
    ]
    more = ["…"] if preview["overflow"] else []
    if value.get("subtype") == "array":
        return f"[{', '.join([text for _, text in items] + more)}]"
    return "{" + ", ".join([f'"{name}": {text}' for name, text in items] + more) + "}"
