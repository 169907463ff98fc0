"""A stand-in for your agent. It reads one request, and prints what it does as JSON lines."""

import json
import sys


def emit(kind: str, **fields: object) -> None:
    print(json.dumps({"type": kind, **fields}), flush=True)


question = json.loads(sys.stdin.readline())["input"]
order = "".join(filter(str.isdigit, question))

emit("tool_call", name="get_order", args={"order": order}, result={"total": 49, "status": "shipped"})
if "refund" in question:
    amount = 49  # Change this, and `trodden run` fails.
    emit("tool_call", name="issue_refund", args={"order": order, "amount": amount}, result={"ok": True})
    emit("output", value=f"Your refund of ${amount} is on its way.")
else:
    emit("output", value=f"Order {order} has shipped.")
