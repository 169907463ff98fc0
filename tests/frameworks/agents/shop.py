"""What the agents share. None of them knows of trodden."""

import os
import sys

MODEL = "careful-1"
PROMPT = os.environ.get("SHOP_PROMPT", "You handle refunds.")
QUESTION = "Refund order 12345"


def get_order(order: str) -> dict:
    """Looks up an order."""
    return {"order": order, "total": 49}


def verify_identity(user: str) -> dict:
    """Checks who the customer is."""
    return {"verified": True}


def issue_refund(order: str, amount: int) -> dict:
    """Pays money back."""
    return {"refunded": amount}


TOOLS = {tool.__name__: tool for tool in (get_order, verify_identity, issue_refund)}
SCHEMAS = {
    name: {
        "type": "object",
        "properties": {
            key: {"type": "string" if kind is str else "integer"}
            for key, kind in tool.__annotations__.items()
            if key != "return"
        },
    }
    for name, tool in TOOLS.items()
}


def run_each(**ways):
    """Answers once in each way that the command line names."""
    for name in sys.argv[1:]:
        print(ways[name]())
