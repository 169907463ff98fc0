import socket
import time

import pytest
from harness import output


def decoded(request):
    from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest

    message = ExportMetricsServiceRequest.FromString(request.body)
    message.DiscardUnknownFields()
    assert message.ByteSize() == len(request.body)
    (metrics,) = message.resource_metrics
    points = {metric.name: metric.gauge.data_points[0] for metric in metrics.scope_metrics[0].metrics}
    assert all(abs(point.time_unix_nano / 1e9 - time.time()) < 3600 for point in points.values())
    return (
        {attribute.key: attribute.value.string_value for attribute in metrics.resource.attributes},
        {name: getattr(point, point.WhichOneof("value")) for name, point in points.items()},
    )


@pytest.mark.slow
def test_the_official_definitions_read_the_gauges(project, shop, collector, tools):
    shop.record(["a", "b", "c"])
    shop.behave("c", amount=490)
    env = {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url, "OTEL_RESOURCE_ATTRIBUTES": "team=help%20desk"}
    report = project.trodden("ci", "--json", env=env, code=1).json
    attributes, gauges = decoded(collector.requests[0])
    assert attributes == {"service.name": "trodden", "team": "help desk"}
    assert gauges["trodden.stability.mean"] == report["summary"]["mean_stability"] < 100
    assert [gauges[f"trodden.cases.{name}"] for name in ("total", "passed", "regressed", "flaky")] == [
        3,
        2,
        1,
        0,
    ]
    assert (gauges["trodden.tokens.total"], gauges["trodden.cost.usd"]) == (2940, 0.75)


@pytest.mark.slow
def test_an_unknown_cost_is_not_sent_as_zero(project, collector, tools):
    project.configure(cases=[{"id": "a", "input": 1}], metrics={"otlp_endpoint": collector.url})
    project.script("a", output("yes"))
    project.trodden("ci", code=1)
    _, gauges = decoded(collector.requests[0])
    assert gauges["trodden.cases.new"] == 1
    assert "trodden.cost.usd" not in gauges


@pytest.mark.parametrize(
    ("variable", "given", "path"),
    [
        ("OTEL_EXPORTER_OTLP_ENDPOINT", "/", "/v1/metrics"),
        ("OTEL_EXPORTER_OTLP_ENDPOINT", "/otlp/v1/metrics", "/otlp/v1/metrics"),
        ("OTEL_EXPORTER_OTLP_METRICS_ENDPOINT", "/exact", "/exact"),
    ],
)
def test_the_standard_variables_give_the_address_and_the_headers(
    project, shop, collector, variable, given, path
):
    shop.record(["a"])
    env = {
        variable: collector.url + given,
        "OTEL_EXPORTER_OTLP_HEADERS": "authorization=Basic%20abc=, x-team = 1",
    }
    assert "warning" not in project.trodden("ci", env=env).err
    (request,) = collector.requests
    assert request.path == path
    assert [request.headers[name] for name in ("authorization", "x-team", "content-type")] == [
        "Basic abc=",
        "1",
        "application/x-protobuf",
    ]


def test_only_ci_and_merge_send_and_only_for_a_whole_run(project, shop, collector):
    shop.record(["a", "b"], metrics={"otlp_endpoint": collector.url})
    project.trodden("run")
    for shard in (1, 2):
        project.trodden("ci", "--shard", f"{shard}/2", "--json", "--output", f"shards/{shard}.json")
    assert collector.requests == []
    project.trodden("merge", "shards")
    assert len(collector.requests) == 1


def test_a_dead_or_refusing_collector_warns_and_changes_nothing(project, shop, collector):
    shop.record(["a"])
    collector.status = 400
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        for url in (f"http://127.0.0.1:{unheard.getsockname()[1]}", collector.url):
            result = project.trodden("ci", env={"OTEL_EXPORTER_OTLP_ENDPOINT": url})
            assert "warning: no metrics were sent" in result.err
            assert result.out == "0 suspicious · 0 expected · 1 passed\n"
