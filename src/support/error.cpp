#include "trodden/support/error.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <system_error>

namespace trodden {

std::string Location::text() const { return line > 0 ? fmt::format("{}:{}", file, line) : file; }

Error::Error(const std::string& message, std::string hint)
    : std::runtime_error(message), hint_(std::move(hint)) {}

Error::Error(const Location& where, const std::string& message, std::string hint)
    : Error(where.file.empty() ? message : where.text() + ": " + message, std::move(hint)) {}

std::string Error::full_text() const { return hint_.empty() ? what() : fmt::format("{}\n{}", what(), hint_); }

Error errno_error(std::string_view action, std::string hint) {
  const std::string cause = std::generic_category().message(errno);
  return Error(fmt::format("cannot {}: {}", action, cause), std::move(hint));
}

}  // namespace trodden
