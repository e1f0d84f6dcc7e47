"""`codectx schema`."""

import msgspec

from codectx.cli.output import write_json
from codectx.request import Request


def schema() -> None:
    """Print the JSON Schema of the request."""
    described = msgspec.json.schema(Request)
    # Editors and tools that list a schema's keys look for them at the top.
    request = described["$defs"].pop("Request")
    write_json({"$schema": "https://json-schema.org/draft/2020-12/schema", **request, "$defs": described["$defs"]})
