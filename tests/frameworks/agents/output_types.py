"""Prints each kind of output that the installed SDKs declare, as JSON."""

import json
import typing

import botocore.session
from anthropic.types.beta import BetaContentBlock
from google.genai import interactions, types
from openai.types.beta import BetaResponseOutputItem
from openai.types.responses import ResponseOutputItem


def tags(annotation):
    """The `type` of each member of a union."""
    annotation = getattr(annotation, "__value__", annotation)
    if typing.get_origin(annotation) is typing.Literal:
        return set(typing.get_args(annotation))
    if isinstance(annotation, type) and hasattr(annotation, "model_fields"):
        return tags(annotation.model_fields["type"].annotation)
    return {tag for member in typing.get_args(annotation) for tag in tags(member)}


bedrock = botocore.session.get_session().get_service_model("bedrock-runtime")
declared = {
    "responses": tags(ResponseOutputItem) | tags(BetaResponseOutputItem),
    "anthropic": tags(BetaContentBlock),
    "interactions": tags(interactions.Step) - {"UNKNOWN"},
    "gemini": {field.alias for field in types.Part.model_fields.values()},
    "bedrock": bedrock.shape_for("ContentBlock").members,
}
print(json.dumps({api: sorted(kinds) for api, kinds in declared.items()}))
