#pragma once

#include <map>
#include <string>
#include <vector>

#include "trodden/support/json.hpp"

namespace trodden::project {

/// Where a value was written, in a tree of the same shape as the value.
struct Marks {
  int line = 0;       ///< For a member, that of its key.
  std::string typed;  ///< The spelling of a YAML number or boolean.
  std::vector<Marks> children;
  std::map<std::string, size_t, std::less<>> child_by_key;
};

/// A YAML file, or one line of a JSON Lines file, whose marks then have no children.
struct Document {
  std::string file;
  std::string text;
  int first_line = 1;
  Json value;
  Marks marks;

  /// An error that quotes the line.
  Error error_at(int line, const std::string& message, const std::string& hint) const;
};

}  // namespace trodden::project
