#include "trodden/report/columns.hpp"

#include <algorithm>

#include "report/lines.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::report {

std::string columns(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths(rows.empty() ? 0 : rows.front().size());
  for (const std::vector<std::string>& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], display_width(printable(row[i])));
  }
  Lines lines;
  for (const std::vector<std::string>& row : rows) {
    std::string text;
    for (size_t i = 0; i < row.size(); ++i) text += padded(row[i], widths[i] + 2);
    text.erase(text.find_last_not_of(' ') + 1);
    lines.push_back({Span{std::move(text)}});
  }
  return paint(lines, false);
}

}  // namespace trodden::report
