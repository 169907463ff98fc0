#include "trodden/capture/traces.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "capture/otlp/conventions.hpp"

namespace trodden::capture {
namespace {

using SpanRole = conventions::Role;

constexpr uint64_t nanoseconds_per_ms = 1'000'000;

struct SpanNode {
  const Span* span = nullptr;
  SpanRole role = SpanRole::none;
  std::vector<size_t> children;
  size_t parent = std::string::npos;
  std::string agent;
  bool wraps_model = false;  ///< A framework's model span around the client's repeats its usage.
  bool inside_step = false;
};

/// The spans in start order, each once, with what they inherit from their ancestors.
std::vector<SpanNode> span_tree(const std::vector<Span>& spans) {
  std::vector<const Span*> ordered;
  for (const Span& span : spans) ordered.push_back(&span);
  std::ranges::stable_sort(ordered, {}, &Span::start_ns);
  std::vector<SpanNode> nodes;
  std::map<std::string, size_t> by_id;
  for (const Span* span : ordered) {
    // An exporter that retries sends a span twice.
    if (by_id.emplace(span->trace_id + span->id, nodes.size()).second)
      nodes.push_back({span, conventions::role_of(*span)});
  }
  std::vector<size_t> top_down;
  for (size_t i = 0; i < nodes.size(); ++i) {
    const auto parent = by_id.find(nodes[i].span->trace_id + nodes[i].span->parent_id);
    if (parent != by_id.end()) nodes[i].parent = parent->second;
    (parent == by_id.end() ? top_down : nodes[parent->second].children).push_back(i);
  }
  for (size_t next = 0; next < top_down.size(); ++next) {
    const SpanNode& node = nodes[top_down[next]];
    for (const size_t child : node.children) {
      const bool is_agent = nodes[child].role == SpanRole::agent;
      nodes[child].agent = is_agent ? conventions::agent_name(*nodes[child].span) : node.agent;
      nodes[child].inside_step =
          node.inside_step || node.role == SpanRole::tool || node.role == SpanRole::model;
      top_down.push_back(child);
    }
  }
  for (auto index = top_down.rbegin(); index != top_down.rend(); ++index) {
    const SpanNode& node = nodes[*index];
    const bool is_model = node.role == SpanRole::model || (node.wraps_model && node.role != SpanRole::tool);
    if (is_model && node.parent < nodes.size()) nodes[node.parent].wraps_model = true;
  }
  return nodes;
}

/// A call shows in the reply of the model that asked for it, in a span of its own, or in both.
class SpanEvents {
 public:
  void add_model(const SpanNode& node) {
    const std::vector<conventions::Message> asked = conventions::input_messages(*node.span);
    take_results(asked);
    if (!node.inside_step && node.agent.empty()) add_user_message(asked);
    add(conventions::llm_call_event(*node.span), node);
    overlap_ends_ns_ = 0;
    const size_t batch = ++batches_;
    for (const conventions::Message& reply : conventions::output_messages(*node.span)) {
      if (!reply.text.empty()) add({{"type", "message"}, {"role", "assistant"}, {"text", reply.text}}, node);
      for (const conventions::RequestedCall& call : reply.calls) {
        if (call.name.empty()) continue;
        requested_[call.name].push_back(events_.size());
        by_call_id_[call.id] = events_.size();
        add({{"type", "tool_call"},
             {"name", call.name},
             {"id", call.id},
             {"args", call.args},
             {"batch", batch}},
            node);
      }
    }
  }

  void add_tool(const SpanNode& node) {
    Json call = conventions::tool_call_event(*node.span);
    // Node's clock starts spans on a whole millisecond, so a shorter overlap proves nothing.
    const bool overlaps =
        node.parent == overlap_parent_ && node.span->start_ns + nanoseconds_per_ms < overlap_ends_ns_;
    overlap_ends_ns_ = std::max(overlaps ? overlap_ends_ns_ : 0, node.span->end_ns);
    overlap_parent_ = node.parent;
    if (!overlaps) overlap_batch_ = ++batches_;
    call["batch"] = overlap_batch_;
    if (Json* request = request_for(call)) {
      // The call stands where it ran; the request adds what the span leaves out.
      for (const char* field : {"id", "args"}) {
        if (call[field].is_null()) call[field] = std::move((*request)[field]);
      }
      call["batch"] = (*request)["batch"];
      *request = nullptr;
    }
    by_call_id_[as_text(call["id"])] = events_.size();
    add(std::move(call), node);
  }

  std::vector<Json> take() && {
    std::erase_if(events_, [](const Json& event) { return event.is_null(); });
    return std::move(events_);
  }

 private:
  void add(Json event, const SpanNode& node) {
    if (!node.agent.empty()) event["agent"] = node.agent;
    events_.push_back(std::move(event));
  }

  void add_user_message(const std::vector<conventions::Message>& asked) {
    if (asked.empty() || asked.back().role != "user" || asked.back().text.empty()) return;
    if (!user_turns_.emplace(asked.size(), asked.back().text).second) return;
    events_.push_back({{"type", "message"}, {"role", "user"}, {"text", asked.back().text}});
    const auto is_reply = [](const conventions::Message& message) { return message.role == "assistant"; };
    if (std::none_of(asked.begin(), asked.end(), is_reply)) events_.back()["prompt"] = true;
  }

  void take_results(const std::vector<conventions::Message>& asked) {
    for (const conventions::Message& message : asked) {
      for (const auto& [id, result] : message.results) {
        const auto found = by_call_id_.find(id);
        if (id.empty() || found == by_call_id_.end()) continue;
        Json& call = events_[found->second];
        if (call.is_object() && !call.contains("result") && !call.contains("error")) call["result"] = result;
      }
    }
  }

  Json* request_for(const Json& call) {
    const std::string id = as_text(call["id"]);
    std::deque<size_t>& waiting = requested_[as_text(call["name"])];
    while (!waiting.empty() && events_[waiting.front()].is_null()) waiting.pop_front();
    if (waiting.empty()) return nullptr;
    const auto same_id = by_call_id_.find(id);
    const bool by_id = !id.empty() && same_id != by_call_id_.end() &&
                       std::binary_search(waiting.begin(), waiting.end(), same_id->second) &&
                       !events_[same_id->second].is_null();
    return &events_[by_id ? same_id->second : waiting.front()];
  }

  std::vector<Json> events_;
  std::map<std::string, std::deque<size_t>> requested_;  ///< By tool: those that no span has matched yet.
  std::map<std::string, size_t> by_call_id_;
  std::set<std::pair<size_t, std::string>> user_turns_;
  size_t batches_ = 0;
  size_t overlap_batch_ = 0;
  size_t overlap_parent_ = 0;
  uint64_t overlap_ends_ns_ = 0;
};

/// Two instrumentations of one call give a tool span inside another of the same name.
bool repeats_parent_span(const SpanNode& node, const std::vector<SpanNode>& nodes) {
  if (node.parent >= nodes.size() || nodes[node.parent].role != SpanRole::tool) return false;
  return conventions::tool_call_event(*node.span)["name"] ==
         conventions::tool_call_event(*nodes[node.parent].span)["name"];
}

const Span& root_span_of(const std::vector<Span>& trace) {
  const auto root =
      std::find_if(trace.begin(), trace.end(), [](const Span& span) { return span.parent_id.empty(); });
  return root == trace.end() ? trace.front() : *root;
}

}  // namespace

std::vector<Json> events_from_spans(const std::vector<Span>& spans) {
  const std::vector<SpanNode> nodes = span_tree(spans);
  SpanEvents steps;
  const SpanNode* last_root = nullptr;
  for (const SpanNode& node : nodes) {
    if (node.role == SpanRole::model && !node.wraps_model) steps.add_model(node);
    if (node.role == SpanRole::tool && !repeats_parent_span(node, nodes)) steps.add_tool(node);
    const bool holds_work = node.role != SpanRole::none || !node.children.empty();
    if (node.parent >= nodes.size() && holds_work) last_root = &node;
  }
  std::vector<Json> events = std::move(steps).take();
  if (last_root == nullptr || last_root->role == SpanRole::model || last_root->role == SpanRole::tool)
    return events;
  if (last_root->span->error) events.push_back({{"type", "error"}, {"message", *last_root->span->error}});
  if (Json answer = conventions::output_of(*last_root->span); !answer.is_null()) {
    events.push_back({{"type", "output"}, {"value", std::move(answer)}});
  }
  return events;
}

std::vector<std::vector<Span>> agent_traces(std::vector<Span> spans) {
  std::ranges::stable_sort(spans, {}, &Span::start_ns);
  std::vector<std::vector<Span>> traces;
  std::map<std::string, size_t> by_id;
  for (Span& span : spans) {
    const size_t index = by_id.emplace(span.trace_id, traces.size()).first->second;
    (index == traces.size() ? traces.emplace_back() : traces[index]).push_back(std::move(span));
  }
  std::erase_if(traces, [](const std::vector<Span>& trace) {
    return std::all_of(trace.begin(), trace.end(), [](const Span& span) {
      const SpanRole role = conventions::role_of(span);
      return role == SpanRole::none || (role == SpanRole::other && conventions::output_of(span).is_null());
    });
  });
  return traces;
}

Json start_of_trace(const std::vector<Span>& trace) {
  const Span& root = root_span_of(trace);
  Json input = conventions::input_of(root);
  for (auto span = trace.begin(); span != trace.end() && input.is_null(); ++span) {
    if (conventions::role_of(*span) != SpanRole::tool) input = conventions::input_of(*span);
  }
  Json start = {{"type", "start"},
                {"suite", member(root.attributes, "trodden.suite")},
                {"case", member(root.attributes, "trodden.case")},
                {"framework", "opentelemetry"},
                {"time_ms", root.start_ns / nanoseconds_per_ms}};
  if (input.is_null() && start["case"].is_null()) start["case"] = root.name;
  if (!input.is_null()) start["input"] = std::move(input);
  return start;
}

Json end_of_trace(const std::vector<Span>& trace) {
  const uint64_t end_ns = std::ranges::max_element(trace, {}, &Span::end_ns)->end_ns;
  return {{"type", "end"}, {"time_ms", end_ns / nanoseconds_per_ms}};
}

std::vector<Json> script_events_from_spans(std::vector<Span> spans) {
  std::vector<Json> events;
  for (const std::vector<Span>& trace : agent_traces(std::move(spans))) {
    events.push_back(start_of_trace(trace));
    for (Json& event : events_from_spans(trace)) events.push_back(std::move(event));
    events.push_back(end_of_trace(trace));
  }
  return events;
}

}  // namespace trodden::capture
