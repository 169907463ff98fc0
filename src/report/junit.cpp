// Only what Jenkins's junit-10.xsd allows, all of which GitLab, CircleCI and Azure read too.

#include "report/junit.hpp"

#include <fmt/format.h>

#include <map>

#include "report/case_lines.hpp"
#include "report/run_lines.hpp"
#include "trodden/report/escape.hpp"
#include "trodden/report/table.hpp"
#include "trodden/report/wording.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::report {
namespace {

struct TestSuite {
  size_t tests = 0;
  size_t failures = 0;
  size_t errors = 0;
  size_t skipped = 0;
  double seconds = 0;
  std::string elements;

  void add(std::string_view suite, std::string_view name, double time, const std::string& content);
};

std::string attribute_text(std::string_view text) { return markup_text(printable(abbreviated(text, 1000))); }

void TestSuite::add(std::string_view suite, std::string_view name, double time, const std::string& content) {
  ++tests;
  seconds += time;
  elements += fmt::format(R"(    <testcase classname="{}" name="{}" time="{:.3f}")", attribute_text(suite),
                          attribute_text(name), time);
  elements += content.empty() ? "/>\n" : ">\n      " + content + "\n    </testcase>\n";
}

std::string problem_element(std::string_view element, std::string_view type, std::string_view message,
                            std::string_view body) {
  return fmt::format(R"(<{0} type="{1}" message="{2}">{3}</{0}>)", element, attribute_text(type),
                     attribute_text(message), markup_text(body));
}

/// A test fails exactly where its case fails the run. A case that was let through is skipped.
void add_test_case(TestSuite& suite, const check::CaseResult& result, const check::Report& report) {
  using check::Verdict;
  const bool fails = check::fails_run(result, report);
  std::string content;
  if (fails || result.verdict() != Verdict::pass) {
    const std::string body = render_case(result, {});
    const std::string_view verdict = name_of(result.verdict());
    if (fails) {
      const bool crashed = result.verdict() == Verdict::error;
      ++(crashed ? suite.errors : suite.failures);
      content = problem_element(crashed ? "error" : "failure", verdict, headline(result), body);
    } else if (result.verdict() == Verdict::drifted) {
      content = "<system-out>" + markup_text(body) + "</system-out>";
    } else {
      ++suite.skipped;
      content = problem_element("skipped", verdict, headline(result), body);
    }
  }
  const double seconds =
      static_cast<double>(std::max<int64_t>(result.shown.usage.latency_ms.value_or(0), 0)) / 1000;
  suite.add(result.key().suite, result.key().id, seconds, content);
}

}  // namespace

std::string render_junit(const check::Report& report) {
  std::map<std::string, TestSuite> suites;
  for (const check::CaseResult& result : report.cases)
    add_test_case(suites[result.key().suite], result, report);
  for (const Remark& remark : remarks_on(report)) {
    TestSuite& suite = suites["trodden"];
    suite.failures += remark.fails ? 1 : 0;
    suite.add("trodden", remark.subject, 0,
              remark.fails ? problem_element("failure", "FAILED", remark.text, remark.text) : "");
  }

  TestSuite all;
  for (const auto& [name, suite] : suites) {
    all.tests += suite.tests;
    all.failures += suite.failures;
    all.errors += suite.errors;
    all.seconds += suite.seconds;
  }
  const auto counts = [](const TestSuite& suite) {
    return fmt::format(R"(tests="{}" failures="{}" errors="{}" time="{:.3f}")", suite.tests, suite.failures,
                       suite.errors, suite.seconds);
  };
  std::string text = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
  text += fmt::format("<testsuites name=\"trodden\" {}>\n", counts(all));
  for (const auto& [name, suite] : suites) {
    text += fmt::format("  <testsuite name=\"{}\" {} skipped=\"{}\">\n", attribute_text(name), counts(suite),
                        suite.skipped);
    text.append(suite.elements).append("  </testsuite>\n");
  }
  text += "</testsuites>\n";
  return text;
}

}  // namespace trodden::report
