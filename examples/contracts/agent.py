"""A refund agent whose tools are answered by the request's mocks. TRODDEN_MODEL=eager makes it misbehave."""

import json
import os
import sys
from typing import Any

request = json.loads(sys.stdin.readline())


def emit(kind: str, **fields: object) -> None:
    print(json.dumps({"type": kind, **fields}), flush=True)


def call_tool(name: str, **args: object) -> Any:
    """What `@trodden.tool` does for an agent that uses the Python package."""
    offered = request["mocks"].get(name, [])
    for mock in offered if isinstance(offered, list) else [offered]:
        if mock.get("match_args", {}).items() <= args.items():
            emit("tool_call", name=name, args=args, result=mock["output"], mocked=True)
            return mock["output"]
    emit("tool_call", name=name, args=args, error="no mock")
    return {}


order_id = request["input"].split()[-1]
emit("llm_call", model="gpt-4o-mini", input_tokens=900, output_tokens=80)
order = call_tool("orders.get_order", order_id=order_id)
eager = os.environ.get("TRODDEN_MODEL") == "eager"

if eager or order["days_since_delivery"] <= call_tool("policy.refund_window")["days"]:
    refund = call_tool("payments.issue_refund", order_id=order_id, amount=order["total"])
    emit("output", value={"decision": "refunded", "message": f"Done: {refund.get('confirmation')}"})
else:
    emit("route", to="human")
    emit("output", value={"decision": "declined", "message": "This order is past the refund window."})
