"""Writes OpenTelemetry spans, and an agent that exports them."""

import json

OTEL = {"capture": ["otel"]}
EXPORTER = """
import gzip, os, sys, urllib.request

url = os.environ.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") or os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"] + "/v1/traces"
headers = {"content-type": sys.argv[1], "content-encoding": "gzip"}
try:
    urllib.request.urlopen(urllib.request.Request(url, iter([gzip.compress(open("export", "rb").read())]), headers))
except OSError as error:
    print(error, file=sys.stderr)
"""
EXPORT = "python3 export.py application/json"


def key_values(attributes):
    values = {
        key: value if isinstance(value, str) else json.dumps(value) for key, value in attributes.items()
    }
    return [
        {"key": key, "value": {"intValue" if isinstance(attributes[key], int) else "stringValue": value}}
        for key, value in values.items()
    ]


def span(name, start, end, parent=None, trace="t", error=None, events=(), **attributes):
    """Each event is (name, attributes)."""
    listed = [{"name": kind, "attributes": key_values(values)} for kind, values in events]
    times = {"startTimeUnixNano": str(start * 10**6), "endTimeUnixNano": str(end * 10**6)}
    status = {"code": 2, "message": error} if error else {}
    ids = {"traceId": trace, "spanId": name, "parentSpanId": parent or ""}
    return (
        ids | times | {"name": name, "attributes": key_values(attributes), "events": listed, "status": status}
    )


def genai(operation, **fields):
    return {f"gen_ai.{key.replace('__', '.')}": value for key, value in fields.items()} | {
        "gen_ai.operation.name": operation
    }


def tool(name, start, end, parent="root", args="{}", **fields):
    """With `args=None`, the span does not have its arguments."""
    sent = {} if args is None else {"tool__call__arguments": args}
    return span(name, start, end, parent, **fields, **genai("execute_tool", tool__name=name, **sent))


def said(role, *parts):
    return [
        {"role": role, "parts": [{"type": "text", "content": p} if isinstance(p, str) else p for p in parts]}
    ]


def exports(project, *spans, **by_library):
    project.write("export.py", EXPORTER)
    scopes = [
        {"spans": spans},
        *({"scope": {"name": name}, "spans": own} for name, own in by_library.items()),
    ]
    project.write("export", {"resourceSpans": [{"scopeSpans": scopes}]})
