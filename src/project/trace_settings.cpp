#include <fmt/format.h>

#include <limits>

#include "project/document.hpp"
#include "project/settings.hpp"

namespace trodden::project {
namespace {

std::optional<size_t> read_count(const Setting& count) {
  return count ? std::optional(static_cast<size_t>(count.integer())) : std::nullopt;
}

std::optional<double> read_bound(const Setting& bound) {
  return bound ? std::optional(bound.number(std::numeric_limits<double>::lowest())) : std::nullopt;
}

ValueTest read_value_test(const Setting& entry) {
  entry.allow_keys({"path", "equals", "exists", "greater_than", "less_than", "length"});
  std::string path = entry.required("path").text();
  // AgentGuard lets a path leave out the root.
  if (!path.starts_with('$')) path.insert(0, path.starts_with('[') ? "$" : "$.");
  ValueTest test{entry["path"].located([&] { return query::JsonPath(path); })};
  if (entry["exists"]) test.exists = entry["exists"].flag();
  if (entry["equals"].written()) test.equals.emplace(entry["equals"].json());
  test.greater_than = read_bound(entry["greater_than"]);
  test.less_than = read_bound(entry["less_than"]);
  test.length = read_count(entry["length"]);
  if (!test.exists && (test.equals || test.greater_than || test.less_than || test.length)) {
    throw entry["exists"].error("a value that must not exist cannot be tested", "Keep one of the two.");
  }
  test.written = entry.json();
  return test;
}

CallPattern calls_of(const std::string& tool) {
  CallPattern pattern{tool};
  pattern.written["tool"] = tool;
  return pattern;
}

CallPattern read_call_pattern(const Setting& entry, const Setting::KeyNames& other_keys = {}) {
  if (!entry.json().is_object()) return calls_of(entry.text());
  entry.allow_keys(Setting::KeyNames{"tool", "args_contains", "args_equals", "args_jsonpath"} + other_keys);
  CallPattern pattern = calls_of(entry.required("tool").text());
  for (const Setting& argument : entry["args_contains"].members()) {
    pattern.args_contains[argument.name()] = argument.json();
  }
  if (entry["args_equals"]) pattern.args_equals.emplace(entry["args_equals"].json());
  pattern.args_jsonpath = read_value_tests(entry["args_jsonpath"]);
  for (const char* key : {"args_contains", "args_equals", "args_jsonpath"}) {
    if (entry[key]) pattern.written[key] = entry[key].json();
  }
  return pattern;
}

CallCount read_must_call(const Setting& entry) {
  CallCount count{"trace.must_call", read_call_pattern(entry, {"times", "min_times", "max_times"}), 1};
  if (!entry.json().is_object()) return count;
  const std::optional<size_t> times = read_count(entry["times"]);
  if (times && (entry["min_times"] || entry["max_times"])) {
    throw entry["times"].error("'times' is exact, so it cannot go with 'min_times' or 'max_times'");
  }
  count.least = read_count(entry["min_times"]).value_or(times.value_or(1));
  count.most = times ? times : read_count(entry["max_times"]);
  if (count.most && *count.most < count.least) {
    throw entry["max_times"].error(
        fmt::format("'max_times' is below the least number of calls, {}", count.least),
        "Set 'min_times' too, or use must_not_call.");
  }
  return count;
}

void read_counts(const Setting& block, std::vector<CallCount>& counts) {
  for (const Setting& entry : block["must_call"].listed()) counts.push_back(read_must_call(entry));
  for (const Setting& entry : block["must_not_call"].listed()) {
    counts.push_back({"trace.must_not_call", read_call_pattern(entry), 0, 0});
  }
  if (block["max_tool_calls"]) {
    limit_calls(counts, {"trace.max_tool_calls", calls_of("*"), 0, read_count(block["max_tool_calls"])});
  }
  if (const auto least = read_count(block["min_tool_calls"])) {
    limit_calls(counts, {"trace.min_tool_calls", calls_of("*"), *least});
  }
  for (const Setting& tool : block["max_calls_per_tool"].members()) {
    limit_calls(counts, {"trace.max_calls_per_tool", calls_of(tool.name()), 0, tool.integer()});
  }
}

}  // namespace

void limit_calls(std::vector<CallCount>& counts, CallCount limit) {
  std::erase_if(counts, [&](const CallCount& inherited) {
    const bool both_cap_all_calls =
        inherited.rule.ends_with(".max_tool_calls") && limit.rule.ends_with(".max_tool_calls");
    return both_cap_all_calls || (inherited.rule == limit.rule && inherited.calls.tool == limit.calls.tool);
  });
  counts.push_back(std::move(limit));
}

std::vector<ValueTest> read_value_tests(const Setting& tests) {
  std::vector<ValueTest> found;
  for (const Setting& entry : tests.listed()) found.push_back(read_value_test(entry));
  return found;
}

std::vector<ValueTest> value_tests_of(const Json& written) {
  if (written.is_null()) return {};
  const auto document = std::make_shared<Document>();
  document->value = written;
  return read_value_tests(Setting(document, &document->value, &document->marks, "args_jsonpath"));
}

void read_trace_assertions(const Setting& block, TraceAssertions& trace) {
  block.allow_keys({"must_call", "must_not_call", "ordered", "always_before", "max_tool_calls",
                    "min_tool_calls", "max_calls_per_tool", "must_route_to", "must_not_route_to",
                    "must_ask_confirmation"});
  read_counts(block, trace.counts);
  std::vector<CallPattern> order;
  for (const Setting& entry : block["ordered"].listed()) order.push_back(read_call_pattern(entry));
  if (!order.empty()) trace.ordered.push_back(std::move(order));
  for (const Setting& entry : block["always_before"].listed()) {
    entry.allow_keys({"first", "then"});
    trace.always_before.push_back(
        {read_call_pattern(entry.required("first")), read_call_pattern(entry.required("then"))});
  }
  for (const std::string& name : block["must_route_to"].texts()) trace.must_route_to.push_back(name);
  for (const std::string& name : block["must_not_route_to"].texts()) trace.must_not_route_to.push_back(name);
  if (const Setting asks = block["must_ask_confirmation"]) trace.must_ask_confirmation = asks.flag();
}

}  // namespace trodden::project
