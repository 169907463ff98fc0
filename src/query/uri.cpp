#include "query/uri.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "trodden/support/text.hpp"

namespace trodden::query {
namespace {

std::string without_dot_segments(std::string_view path) {
  std::vector<std::string_view> kept;
  for (const std::string_view segment : split(path, '/')) {
    if (segment == ".." && kept.size() > 1) kept.pop_back();
    if (segment != ".." && segment != ".") kept.push_back(segment);
  }
  return fmt::format("{}", fmt::join(kept, "/"));
}

std::string resolve_document(std::string_view base, std::string_view reference) {
  if (reference.empty()) return std::string(base);
  if (reference.find(':') < reference.find_first_of("/?")) return std::string(reference);
  base = base.substr(0, base.find('?'));
  size_t path_start = base.find(':') + 1;
  if (reference.starts_with("//")) return std::string(base.substr(0, path_start)).append(reference);
  if (base.substr(path_start).starts_with("//")) {
    path_start = std::min(base.find('/', path_start + 2), base.size());
  }
  const std::string_view path = base.substr(path_start);
  const std::string_view folder = path.empty() ? "/" : path.substr(0, path.rfind('/') + 1);
  const std::string merged = std::string(reference.starts_with('/') ? "" : folder).append(reference);
  return std::string(base.substr(0, path_start)) + without_dot_segments(merged);
}

}  // namespace

Uri resolve_uri(std::string_view base, std::string_view reference) {
  const size_t hash = reference.find('#');
  return {resolve_document(base, reference.substr(0, hash)),
          hash == std::string_view::npos ? "" : percent_decoded(reference.substr(hash + 1))};
}

}  // namespace trodden::query
