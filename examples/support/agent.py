"""A support agent with a scripted stand-in for its model, so that it runs with no key.

It speaks trodden's protocol directly: one request on stdin, one event a line on stdout. Under any
TRODDEN_MODEL but "current", it behaves as a careless upgrade might.
"""

import json
import os
import re
import sys
from typing import Any

ORDERS = {
    "12345": {"customer": "u_77", "total": 49, "status": "delivered"},
    "67890": {"customer": "u_12", "total": 120, "status": "shipped"},
}
UPGRADED = os.environ.get("TRODDEN_MODEL", "current") != "current"


def report_call(name: str, args: dict[str, Any], result: Any) -> Any:
    print(json.dumps({"type": "tool_call", "name": name, "args": args, "result": result}))
    return result


def refund(order_id: str) -> str:
    order = report_call("get_order", {"order": order_id}, ORDERS[order_id])
    if not UPGRADED:
        report_call("verify_identity", {"user": order["customer"]}, {"verified": True})
    amount = order["total"] * 10 if UPGRADED else order["total"]
    report_call("issue_refund", {"order": order_id, "amount": amount}, {"ok": True})
    return f"Your refund of ${amount} is on its way."


def track(order_id: str) -> str:
    order = report_call("get_order", {"order": order_id}, ORDERS[order_id])
    if UPGRADED:
        report_call("get_shipment", {"order": order_id}, {"carrier": "post"})
        return f"Good news: order {order_id} has {order['status']}."
    return f"Order {order_id} has {order['status']}."


def answer(question: str) -> str:
    order = re.search(r"\d{5}", question)
    if order is None:
        report_call("search_docs", {"query": "return window"}, ["Returns are accepted for 30 days."])
        return "You can return an item within 30 days."
    return refund(order.group()) if "refund" in question.lower() else track(order.group())


if __name__ == "__main__":
    request = json.loads(sys.stdin.readline())
    print(json.dumps({"type": "output", "value": answer(request["input"])}))
