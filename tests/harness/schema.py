"""Checks values against protocol/schema.json."""
import functools
import json

from .files import SOURCE

RESULTS = {"active": "active", "state": "state", "subscribe": "state", "refresh": "state",
           "live": "state", "measured": "state", "finished": "state", "status": "status",
           "stop": "status", "history": "history", "timeline": "timeline",
           "awake": "awake",
           "jobs": "state", "who": "who", "inspect": "inspect", "sleep_facts": "sleep_facts"}


@functools.cache
def _validator(name):
    import jsonschema  # slow to import, and some runs never need it

    definitions = json.loads((SOURCE / "protocol/schema.json").read_text())["$defs"]
    return jsonschema.Draft202012Validator({"$defs": definitions, "$ref": f"#/$defs/{name}"})


@functools.lru_cache(maxsize=1024)
def _validate_once(name, text):
    _validator(name).validate(json.loads(text))


def validate(name, value):
    """Raises unless value fits the definition of that name. Returns value."""
    _validate_once(name, json.dumps(value))
    return value
