#include "trodden/report/markdown.hpp"
#include "trodden/report/report.hpp"
#include "unit/catch.hpp"

namespace trodden::report {

TEST_CASE("Markdown keeps to its size and shows the worst case, however large the texts are") {
  const std::string text = GENERATE(std::string(100'000, 'x'), std::string(100'000, '`'),
                                    std::string(100'000, '\x1b'), std::string(100'000, '\n'));
  check::Report run{.command = "migrate", .to_model = text, .notes = {text}};
  for (int i = 0; i < 12; ++i) {
    run.cases.push_back(
        {{.key = {"suite", text}, .verdict = check::Verdict::error, .error = text, .log = text}});
  }
  const size_t limit = GENERATE(8'000, 65'000);
  const std::string markdown = render_markdown(run, Detail::brief, limit);
  CHECK(markdown.size() <= limit);
  CHECK(mentions(markdown, "<b>ERROR</b>"));
}

}  // namespace trodden::report
