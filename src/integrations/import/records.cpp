#include "integrations/import/records.hpp"

#include <algorithm>

#include "trodden/support/text.hpp"
#include "trodden/trajectory/builder.hpp"
#include "trodden/trajectory/events.hpp"

namespace trodden::integrations {
namespace {

/// Tells JSON Lines from one indented value, whose first line break falls beside a bracket, comma or colon.
bool is_json_lines(std::string_view text) {
  text = trim(text);
  const size_t end = text.find('\n');
  if (end == text.npos) return false;
  const std::string_view first = trim(text.substr(0, end));
  const std::string_view rest = trim(text.substr(end));
  return !contains("[{,:", first.substr(first.size() - 1)) && !contains(",]}", rest.substr(0, 1));
}

/// The line on which each element starts, in the text of a valid array.
std::vector<int> element_lines(std::string_view text) {
  std::vector<int> lines;
  int line = 1;
  int depth = 0;
  bool awaits_element = false;
  for_each_outside_strings(text, [&](size_t at) {
    const char c = text[at];
    if (c == '\n') ++line;
    if (c <= ' ') return;
    if (awaits_element) lines.push_back(line);
    if (c == '[' || c == '{') ++depth;
    if (c == ']' || c == '}') --depth;
    awaits_element = depth == 1 && (c == '[' || c == ',');
  });
  return lines;
}

}  // namespace

void for_each_record(std::string_view text, const std::string& file,
                     const std::function<void(const Json& record)>& on_record) {
  if (trim(text).empty()) return;
  if (is_json_lines(text)) {
    int number = 0;
    for (const std::string_view line : split_lines(text)) {
      ++number;
      if (!trim(line).empty()) at_location({file, number}, [&] { on_record(parse_json(without_bom(line))); });
    }
    return;
  }
  const Json document = at_location({file}, [&] { return parse_json(text); });
  if (!document.is_array()) return at_location({file, 1}, [&] { on_record(document); });
  const std::vector<int> lines = element_lines(text);
  for (size_t i = 0; i < document.size(); ++i) {
    // A whole array is often on one line, so the position is named too.
    const Location place{Location{file, lines.at(i)}.text() + ": record " + std::to_string(i + 1)};
    at_location(place, [&] { on_record(document[i]); });
  }
}

ImportedRun run_from_events(std::vector<Json> events, const Redactor& redactor) {
  TrajectoryBuilder builder(redactor);
  for (Json& event : events) builder.add(std::move(event));
  ImportedRun run;
  run.outcome.error = builder.error();
  run.outcome.trajectory = std::move(builder).finish();
  const std::vector<Step>& steps = run.outcome.trajectory.steps;
  const auto question = std::find_if(steps.begin(), steps.end(), [](const Step& step) {
    return step.kind == StepKind::message && step.name == "user";
  });
  if (question != steps.end()) run.outcome.input = question->args;
  return run;
}

void name_run(ImportedRun& run, const std::string& suite, const std::string& id, const Redactor& redactor) {
  run.outcome.key = {redactor.redact(suite),
                     id.empty() ? derived_case_id(run.outcome.input) : redactor.redact(id)};
}

}  // namespace trodden::integrations
