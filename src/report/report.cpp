#include "trodden/report/report.hpp"

#include "report/formats.hpp"
#include "trodden/support/names.hpp"

namespace trodden::report {

std::optional<Format> format_named(std::string_view name) {
  return Names<Format, 5>("table", "json", "markdown", "junit", "html").find(name);
}

std::string render(const check::RunResult& run, Format format, const Style& style) {
  switch (format) {
    case Format::json: return render_json(run);
    case Format::markdown: return render_markdown(run, style.detail, std::string::npos);
    case Format::junit: return render_junit(run);
    case Format::html: return render_html(run);
    case Format::table: break;
  }
  return render_table(run, style);
}

}  // namespace trodden::report
