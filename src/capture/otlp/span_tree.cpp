#include "capture/otlp/span_tree.hpp"

#include <algorithm>
#include <list>
#include <map>
#include <set>

namespace trodden::capture {
namespace {

using conventions::Role;

/// What a model or tool span says about its call, by which a second report of that call is recognised.
struct CallReport {
  size_t node = 0;
  std::string id;  ///< Of the tool call, or of the reply or its calls; may be empty.
  Json content;    ///< The arguments, or the reply; null where they were not sent.
};

CallReport tool_report(size_t index, const Json& event) {
  return {index, as_text(event["id"]), event["args"]};
}

CallReport model_report(size_t index, const Span& span) {
  CallReport report{index};
  for (const conventions::Message& reply : conventions::output_messages(span)) {
    if (reply.calls.empty()) report.content.push_back(reply.text);
    for (const conventions::RequestedCall& call : reply.calls) {
      report.id += call.id;
      report.content.push_back(Json::array({call.name, call.args}));
    }
  }
  if (report.id.empty()) report.id = string_member(span.attributes, "gen_ai.response.id");
  return report;
}

bool contradict(const Json& one, const Json& other) {
  return !one.is_null() && !other.is_null() && !same_json(one, other);
}

class SpanTree {
 public:
  explicit SpanTree(std::vector<Span> spans) {
    std::ranges::stable_sort(spans, {}, &Span::start_ns);
    add_spans(spans);
    link_parents();
    find_wrapped_models();
    find_wrapped_tools();
    find_repeated_calls();
  }

  std::vector<SpanNode> nodes;

 private:
  /// An exporter that retries sends a span or a record twice.
  void add_spans(std::vector<Span>& spans) {
    std::vector<Span> records;
    for (Span& span : spans) {
      if (span.is_log_record) {
        records.push_back(std::move(span));
      } else if (by_id_.emplace(span.trace_id + span.id, nodes.size()).second) {
        const Role role = conventions::role_of(span);
        nodes.push_back({std::move(span), role});
      }
    }
    std::set<std::tuple<size_t, uint64_t, std::string>> seen;
    for (Span& record : records) {
      const auto owner = by_id_.find(record.trace_id + record.parent_id);
      SpanEvent& event = record.events.front();
      if (owner != by_id_.end() &&
          seen.emplace(owner->second, record.start_ns, event.name + to_text(event.attributes)).second)
        nodes[owner->second].span.events.push_back(std::move(event));
    }
  }

  void link_parents() {
    for (size_t i = 0; i < nodes.size(); ++i) {
      const auto parent = by_id_.find(nodes[i].span.trace_id + nodes[i].span.parent_id);
      if (parent != by_id_.end()) nodes[i].parent = parent->second;
      (parent == by_id_.end() ? top_down_ : nodes[parent->second].children).push_back(i);
    }
    for (size_t next = 0; next < top_down_.size(); ++next) {
      const SpanNode& node = nodes[top_down_[next]];
      for (const size_t child : node.children) {
        const bool is_agent = nodes[child].role == Role::agent;
        nodes[child].agent = is_agent ? conventions::agent_name(nodes[child].span) : node.agent;
        nodes[child].inside_step = node.inside_step || node.role == Role::tool || node.role == Role::model;
        top_down_.push_back(child);
      }
    }
  }

  /// A framework's model span around the client's repeats its usage, so only the innermost is a step.
  void find_wrapped_models() {
    struct Below {
      size_t count = 0;
      size_t model = 0;
    };
    std::vector<Below> below(nodes.size());
    for (auto index = top_down_.rbegin(); index != top_down_.rend(); ++index) {
      SpanNode& node = nodes[*index];
      Below& inner = below[*index];
      if (node.role == Role::model) {
        node.is_duplicate = inner.count > 0;
        if (inner.count == 1) nodes[inner.model].duplicates.push_back(*index);
        if (inner.count == 0) inner = {1, *index};
      }
      if (node.role != Role::tool && inner.count > 0 && node.parent < nodes.size())
        below[node.parent] = {below[node.parent].count + inner.count, inner.model};
    }
  }

  void mark_duplicate(size_t duplicate, size_t kept) {
    nodes[duplicate].is_duplicate = true;
    const std::vector<size_t>& inherited = nodes[duplicate].duplicates;
    nodes[kept].duplicates.push_back(duplicate);
    nodes[kept].duplicates.insert(nodes[kept].duplicates.end(), inherited.begin(), inherited.end());
  }

  /// A tool's span directly within another of the same name is the same call, unless one library made both
  /// and gave them other arguments.
  void find_wrapped_tools() {
    std::map<size_t, size_t> outermost;
    for (const size_t index : top_down_) {
      const SpanNode& node = nodes[index];
      if (node.role != Role::tool || node.parent >= nodes.size() || nodes[node.parent].role != Role::tool)
        continue;
      const Span& parent = nodes[node.parent].span;
      const Json outer = conventions::tool_call_event(parent);
      const Json inner = conventions::tool_call_event(node.span);
      const bool is_one_library = !parent.scope.empty() && parent.scope == node.span.scope;
      if (outer["name"] != inner["name"] || (is_one_library && contradict(outer["args"], inner["args"])))
        continue;
      outermost[index] = outermost.contains(node.parent) ? outermost[node.parent] : node.parent;
      mark_duplicate(index, outermost[index]);
    }
  }

  void find_repeated_calls() {
    // Two reports of one call start close together, so the search need not grow with the calls under way.
    constexpr size_t most_candidates = 256;
    std::map<std::string, std::list<CallReport>> under_way;  // By tool name, and "" for models.
    for (size_t i = 0; i < nodes.size(); ++i) {
      const SpanNode& node = nodes[i];
      if (node.is_duplicate || (node.role != Role::tool && node.role != Role::model)) continue;
      const Json call = node.role == Role::tool ? conventions::tool_call_event(node.span) : Json();
      CallReport report = call.is_null() ? model_report(i, node.span) : tool_report(i, call);
      std::list<CallReport>& open = under_way[string_member(call, "name")];
      open.remove_if(
          [&](const CallReport& other) { return nodes[other.node].span.end_ns <= node.span.start_ns; });
      const auto first =
          std::ranges::find_if(open, [&](const CallReport& other) { return is_same_call(other, report); });
      if (first != open.end()) {
        mark_duplicate(i, first->node);
        continue;
      }
      open.push_back(std::move(report));
      if (open.size() > most_candidates) open.pop_front();
    }
  }

  /// For spans that overlap in time. Equal calls may really run at once, so it takes a shared id or two
  /// libraries to make them one.
  bool is_same_call(const CallReport& first, const CallReport& second) const {
    const SpanNode& kept = nodes[first.node];
    const Span& earlier = kept.span;
    const Span& later = nodes[second.node].span;
    const bool same_id = !first.id.empty() && first.id == second.id;
    if ((!same_id && earlier.scope == later.scope) || contradict(first.content, second.content)) return false;
    // Some frameworks number their calls anew in each agent, and a tool that ran twice must not be missed.
    if (earlier.scope == later.scope)
      return later.scope.empty() || (kept.role == Role::model && kept.agent == nodes[second.node].agent);
    const auto is_from_same_library = [&](size_t other) { return nodes[other].span.scope == later.scope; };
    if (std::ranges::any_of(kept.duplicates, is_from_same_library)) return false;
    const bool is_within = later.end_ns <= earlier.end_ns || later.start_ns == earlier.start_ns;
    return same_id || (is_within && (first.id.empty() || second.id.empty()));
  }

  std::map<std::string, size_t> by_id_;
  std::vector<size_t> top_down_;
};

}  // namespace

std::vector<SpanNode> span_tree(std::vector<Span> spans) { return SpanTree(std::move(spans)).nodes; }

}  // namespace trodden::capture
