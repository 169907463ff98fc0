#include "trodden/support/whole_phrases.hpp"

#include "trodden/support/characters.hpp"

namespace trodden {
namespace {

bool is_in_a_name(char c) { return is_alphanumeric(c) || c == '_' || c == '-'; }

bool name_runs_into(std::string_view before) {
  // In JSON text, the n of \n is no part of a name.
  const bool is_escape = before.ends_with("\\n") || before.ends_with("\\t") || before.ends_with("\\r");
  return !before.empty() && is_in_a_name(before.back()) && !is_escape;
}

bool name_goes_on_in(std::string_view after) {
  if (after.starts_with('.')) after.remove_prefix(1);
  return !after.empty() && is_in_a_name(after.front());
}

}  // namespace

std::string replace_whole(std::string_view text, std::string_view from, std::string_view to) {
  std::string replaced;
  size_t copied = 0;
  for (size_t at = text.find(from); !from.empty() && at != text.npos;
       at = text.find(from, at + from.size())) {
    if (name_runs_into(text.substr(0, at)) ||
        (!from.ends_with('/') && name_goes_on_in(text.substr(at + from.size()))))
      continue;
    replaced.append(text.substr(copied, at - copied)).append(to);
    copied = at + from.size();
  }
  return replaced.append(text.substr(copied));
}

}  // namespace trodden
