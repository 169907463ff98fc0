#pragma once

#include <string>
#include <vector>

#include "capture/otlp/conventions.hpp"

namespace trodden::capture {

/// A span, with what it inherits from its ancestors.
struct SpanNode {
  Span span;
  conventions::Role role = conventions::Role::none;
  std::vector<size_t> children;
  size_t parent = std::string::npos;
  std::string agent;
  bool inside_step = false;
  bool is_duplicate = false;       ///< Another span stands for the same model or tool call.
  std::vector<size_t> duplicates;  ///< Those that this one stands for. They may hold what it lacks.
};

/// The spans in start order, each once, with their log records among their events.
std::vector<SpanNode> span_tree(std::vector<Span> spans);

}  // namespace trodden::capture
