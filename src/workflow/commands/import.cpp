#include "trodden/workflow/commands/import.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "trodden/check/prices.hpp"
#include "trodden/project/yaml_writer.hpp"
#include "trodden/support/digest.hpp"
#include "trodden/support/text.hpp"
#include "workflow/approval/promotion.hpp"
#include "workflow/engine/assessment.hpp"
#include "workflow/stored_runs.hpp"

namespace trodden::workflow {
namespace {

/// Ids come from the content, so importing a file again, or one that has grown, adds only what is new.
class ImportIds {
 public:
  std::string next(const check::RunResult& result) {
    // Without times of its own, a run is dated by its file, which changes as it grows.
    const Trajectory& run = *result.trajectory;
    Json content = to_json(run);
    if (!run.usage.latency_ms) content.erase("started_ms");
    content.erase("ended_ms");
    const std::string same =
        digest(to_text(Json::array({result.key.suite, result.key.id, result.input, content})));
    return digest(fmt::format("{} {}", same, seen_[same]++), store::run_id_digits);
  }

 private:
  std::map<std::string, int> seen_;
};

std::vector<store::StoredRun> as_stored_runs(const Session& session, integrations::ImportedRuns imported,
                                             const PromotionOptions& options) {
  ImportIds ids;
  std::vector<store::StoredRun> runs;
  for (integrations::ImportedRun& source : imported.runs) {
    CaseKey key = source.outcome.key;
    const Json origin = with_announced_key(Json(), imported.announced ? std::optional(key) : std::nullopt);
    if (options.suite) key.suite = session.redactor().redact(*options.suite);
    const project::Case tested{.key = key};
    check::add_costs(source.outcome.trajectory, session.project().prices);
    check::RunResult result = unjudged_run(tested, std::move(source.outcome));
    result.model = source.model;
    add_tags(result.tags, options.tags, session.redactor());
    result.id = ids.next(result);
    for (store::Annotation& annotation : source.annotations) annotation.time_ms = result.trajectory->ended_ms;
    runs.push_back(
        {.result = std::move(result), .origin = origin, .annotations = std::move(source.annotations)});
  }
  return runs;
}

/// Runs that share a key are recordings of one case. A log's own `id` may repeat by accident.
std::vector<CaseToPromote> cases_of_runs(std::vector<store::StoredRun> runs, bool ids_were_chosen,
                                         Console& console) {
  std::set<CaseKey> with_several_inputs;
  std::vector<CaseToPromote> cases;
  std::map<CaseKey, size_t> positions;
  for (store::StoredRun& run : runs) {
    check::RunResult& result = run.result;
    if (result.error || run.failing_annotation() != nullptr) {
      console.warn(fmt::format("left out a run of {}: {}", result.key.text(),
                               result.error.value_or("it is annotated fail")));
      continue;
    }
    const auto [position, is_new] = positions.emplace(result.key, cases.size());
    if (is_new) {
      cases.push_back(
          {.key = result.key, .input = result.input, .tags = result.tags, .recording = result.recording});
    }
    CaseToPromote& promoted = cases[position->second];
    if (!same_json(promoted.input, result.input)) with_several_inputs.insert(result.key);
    promoted.runs.push_back(*std::exchange(result.trajectory, nullptr));
  }
  if (with_several_inputs.empty()) return cases;
  const std::string finding =
      fmt::format("runs with different inputs share an id in {}, such as {}",
                  count_of(with_several_inputs.size(), "case"), with_several_inputs.begin()->text());
  if (!ids_were_chosen) {
    throw Error(finding,
                "Name an id that tells them apart with --id PATH, or give `--id id` to take them as "
                "recordings of one case. Nothing was imported.");
  }
  console.warn(finding + "; they are taken as recordings of the first input");
  return cases;
}

void print_promoted(const Session& session, const Promotion& promotion, Console& console) {
  console.say(fmt::format("Wrote {} to {}.", count_of(promotion.written.size(), "baseline"),
                          display_path(session.project().baselines)));
  if (promotion.kept.empty()) return;
  console.say(
      fmt::format("Skipped {} with a baseline, such as {}; --update replaces those, and --add adds to them.",
                  count_of(promotion.kept.size(), "case"), promotion.kept.front().text()));
}

void import_foreign_baselines(const ProjectOptions& project, const integrations::ForeignProject& foreign,
                              PromotionOptions options, std::vector<std::string>& notes, Console& console) {
  Session session(project);
  integrations::ImportedRuns imported{integrations::read_baselines(foreign, session.redactor(), notes)};
  // brooder's agents are scripts, and AgentGuard's cases are in its suites.
  options.declare = options.declare.value_or(false);
  const auto cases = cases_of_runs(as_stored_runs(session, std::move(imported), options), true, console);
  print_promoted(session, promote_cases(session, cases, true, options, console), console);
}

int convert_project(ProjectOptions project, const integrations::ForeignProject& foreign,
                    const PromotionOptions& options, Console& console) {
  integrations::ConvertedSettings converted = integrations::convert_settings(foreign);
  const std::string yaml = project::to_yaml(converted.settings, {"agent", "suites", "snapshot"});
  const fs::path config = project.source.config.value_or(foreign.root / "trodden.yaml");
  const bool is_new = !fs::exists(config);
  if (is_new) write_file_atomically(config, yaml);
  project.source.config = config;
  try {
    import_foreign_baselines(project, foreign, options, converted.left_out, console);
  } catch (...) {
    if (is_new) fs::remove(config);
    throw;
  }
  if (is_new) {
    console.say(fmt::format("Wrote {}.", display_path(config)));
  } else if (read_file(config) != yaml && !converted.settings.empty()) {
    console.say(
        fmt::format("{} exists, and was left as it is. The converted settings are:", display_path(config)));
    for (const std::string_view line : split_lines(yaml)) console.say(fmt::format("  {}", line));
  }
  for (const std::string& note : converted.left_out) console.say(note);
  return exit_code::success;
}

/// A parser's message may quote the record.
integrations::ImportedRuns read_redacted(const Session& session, const integrations::ImportSource& source) {
  try {
    return integrations::read_runs(source, session.project(), session.redactor());
  } catch (const Error& error) {
    throw Error(session.redactor().redact(error.full_text()), "Nothing was imported.");
  }
}

}  // namespace

int import_file(const ProjectOptions& project, const integrations::ImportSource& source, bool as_baselines,
                const PromotionOptions& options, Console& console) {
  if (const auto foreign = integrations::find_foreign_project(source)) {
    return convert_project(project, *foreign, options, console);
  }
  if (!as_baselines && (options.declare || options.existing != PromotionOptions::Existing::keep)) {
    throw Error("--update, --add, --declare and --no-declare apply to baselines only", "Add --baseline.");
  }
  Session session(project);
  integrations::ImportedRuns imported = read_redacted(session, source);
  const bool announced = imported.announced;
  std::vector<store::StoredRun> runs = as_stored_runs(session, std::move(imported), options);
  if (!as_baselines) {
    const size_t added = session.history().import_runs(runs);
    console.say(
        fmt::format("Imported {}{}. List them with: trodden log", count_of(added, "run"),
                    added < runs.size() ? fmt::format(" ({} already stored)", runs.size() - added) : ""));
    return exit_code::success;
  }
  const std::vector<CaseToPromote> cases =
      cases_of_runs(std::move(runs), announced || !source.paths.id.empty(), console);
  if (cases.empty()) throw Error(Location{display_path(source.path)}, "none of these runs can be a baseline");
  const Promotion promotion = promote_cases(session, cases, announced, options, console);
  print_promoted(session, promotion, console);
  explain_promotion(session, promotion, announced, console);
  return exit_code::success;
}

}  // namespace trodden::workflow
