#include "trodden/report/report.hpp"

#include "report/html_report.hpp"
#include "report/json_report.hpp"
#include "report/junit.hpp"
#include "trodden/report/markdown.hpp"
#include "trodden/report/table.hpp"
#include "trodden/support/names.hpp"

namespace trodden::report {

std::optional<Format> format_named(std::string_view name) {
  return Names<Format, 5>("table", "json", "markdown", "junit", "html").find(name);
}

std::string render(const check::Report& report, Format format, const Style& style) {
  switch (format) {
    case Format::json: return render_json(report);
    case Format::markdown: return render_markdown(report, style.detail, std::string::npos);
    case Format::junit: return render_junit(report);
    case Format::html: return render_html(report);
    case Format::table: break;
  }
  return render_table(report, style);
}

}  // namespace trodden::report
