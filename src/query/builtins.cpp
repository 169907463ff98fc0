#include "query/builtins.hpp"

#include <fmt/format.h>

#include <map>

#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::query::python {

const Builtin& builtin_spelled(const std::string& spelling) {
  static const auto by_spelling = [] {
    std::map<std::string_view, Builtin> all;
    for (const std::vector<Builtin>& group : {text_builtins(), data_builtins()}) {
      for (const Builtin& builtin : group) {
        for (const std::string_view each : split(builtin.spellings, ' ')) all.emplace(each, builtin);
      }
    }
    return all;
  }();
  const auto found = by_spelling.find(spelling);
  if (found != by_spelling.end()) return found->second;

  const auto kind_of = [](std::string_view name) -> std::string_view {
    return name[0] == '.' ? "method" : name[0] == '|' ? "filter" : name[0] == '?' ? "test" : "function";
  };
  const size_t mark = kind_of(spelling) == "function" ? 0 : 1;
  std::vector<std::string> names;
  for (const auto& entry : by_spelling) {
    if (kind_of(entry.first) == kind_of(spelling)) names.emplace_back(entry.first.substr(mark));
  }
  const std::string name = abbreviated(spelling.substr(mark), 60);
  throw Error(fmt::format("the {} '{}' is not supported", kind_of(spelling), name),
              fmt::format("The nearest is '{}'.", nearest_name(name, names)));
}

}  // namespace trodden::query::python
