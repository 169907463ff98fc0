#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "trodden/support/json.hpp"

namespace trodden::query::jsonpath {

struct Segment;

struct Query {
  bool from_root = true;  ///< `$`, not `@`
  std::vector<Segment> segments;
};

/// Part of a filter.
struct Term {
  enum class Kind {
    literal,
    query,
    length,
    count,
    value,
    match,
    search,
    any,
    all,
    negation,
    equal,
    unequal,
    less,
    at_most,
    greater,
    at_least
  };

  Kind kind = Kind::literal;
  Json literal;
  Query query;
  std::vector<Term> operands;
};

struct Wildcard {};

struct Slice {
  std::optional<int64_t> start;
  std::optional<int64_t> end;
  int64_t step = 1;
};

using Selector = std::variant<std::string, int64_t, Wildcard, Slice, Term>;

struct Segment {
  bool descends = false;
  std::vector<Selector> selectors;
};

/// Throws Error unless the query is well formed and well typed.
Query parse(std::string_view text);

}  // namespace trodden::query::jsonpath
