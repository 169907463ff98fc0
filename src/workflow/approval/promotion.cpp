#include "workflow/approval/promotion.hpp"

#include <fmt/format.h>

#include <set>

#include "trodden/compare/learn.hpp"
#include "trodden/project/yaml.hpp"
#include "trodden/store/folder_lock.hpp"
#include "trodden/support/text.hpp"
#include "workflow/approval/baseline_update.hpp"
#include "workflow/stored_runs.hpp"

namespace trodden::workflow {
namespace {

/// A case whose baseline is to be written, with what it takes to undo that.
struct PlannedBaseline {
  const CaseToPromote* promoted = nullptr;
  std::optional<store::StoredBaseline> old;
  SharedRecording old_recording;
};

/// Once any case is declared the agent is no longer run as a script, and a script's baselines go MISSING.
bool should_declare(const Session& session, bool announced) {
  if (takes_input(session.project())) return true;
  return !announced && session.baselines().keys().empty();
}

Json input_for_baseline(const Session& session, const CaseToPromote& promoted, Console& console) {
  if (!session.project().case_index.contains(promoted.key)) return promoted.input;
  Json declared = session.project().case_for(promoted.key).input;
  session.redactor().redact_within(declared);
  if (!promoted.input.is_null() && !same_json(declared, promoted.input)) {
    console.warn(fmt::format("{} is declared with another input than this run had", promoted.key.text()));
  }
  return declared;
}

void write_baseline(Session& session, const PlannedBaseline& plan, PromotionOptions::Existing existing,
                    Console& console) {
  const CaseToPromote& promoted = *plan.promoted;
  const bool adds = plan.old && existing == PromotionOptions::Existing::add;
  const UpdatedBaseline updated = update_baseline(
      session, plan.old,
      {.rule = adds ? BaselineUpdate::Rule::add : BaselineUpdate::Rule::replace,
       .key = promoted.key,
       .input = adds ? plan.old->baseline.input : input_for_baseline(session, promoted, console),
       .runs = promoted.runs,
       .recordings = {adds && plan.old_recording ? nullptr : promoted.recording},
       .keeps_recording = adds});
  for (const std::string& warning :
       compare::warnings_about(updated.baseline, session.criteria_for(promoted.key)))
    console.warn(fmt::format("{}: {}", promoted.key.text(), warning));
}

/// Its members are in the order that people read them, which sorted keys are not.
std::string stored_case_row(const project::Project& project, const CaseToPromote& promoted) {
  std::string row = fmt::format(R"({{"suite": {}, "id": {}, "input": {})", to_text(promoted.key.suite),
                                to_text(promoted.key.id), to_text(promoted.input));
  if (!promoted.tags.empty()) row += R"(, "tags": )" + to_text(Json(promoted.tags));
  // It has no assertions of its own, so only its baseline makes it a test.
  if (!project.case_for(promoted.key).snapshot) row += R"(, "snapshot": true)";
  if (const Json turns = turns_of(promoted.runs.front()); !turns.is_null())
    row += R"(, "turns": )" + to_text(turns);
  return row + "}\n";
}

/// The file is read again under the lock, since another process may have added to it.
size_t declare_cases(const project::Project& project, const std::vector<const CaseToPromote*>& cases) {
  const fs::path path = project.stored_cases_file();
  const store::FolderLock lock(project.baselines, store::FolderLock::Access::write);
  std::string text = read_file_if_present(path).value_or("");
  std::set<CaseKey> listed;
  if (!text.empty()) {
    project::read_json_lines(path, [&](const project::Setting& row) {
      listed.insert({row["suite"] ? row["suite"].text() : "default", row.required("id").text()});
    });
    if (!text.ends_with('\n')) text += '\n';
  }
  size_t added = 0;
  for (const CaseToPromote* promoted : cases) {
    if (listed.contains(promoted->key)) continue;
    text += stored_case_row(project, *promoted);
    ++added;
  }
  if (added > 0) write_file_atomically(path, text);
  return added;
}

void undo(const store::BaselineStore& baselines, const PlannedBaseline& plan, Console& console) {
  try {
    if (plan.old) return baselines.save(plan.old->baseline, plan.old_recording);
    baselines.remove(plan.promoted->key);
  } catch (const Error& error) {
    console.warn(fmt::format("while undoing {}: {}", plan.promoted->key.text(), error.what()));
  }
}

}  // namespace

Promotion promote_cases(Session& session, const std::vector<CaseToPromote>& cases, bool announced,
                        const PromotionOptions& options, Console& console) {
  const bool declares = options.declare ? *options.declare : should_declare(session, announced);
  Promotion promotion;
  std::vector<PlannedBaseline> plans;
  std::vector<const CaseToPromote*> rows;
  for (const CaseToPromote& promoted : cases) {
    if (trim(promoted.key.suite).empty() || trim(promoted.key.id).empty()) {
      throw Error(fmt::format("the case '{}' has a blank suite or id", promoted.key.text()),
                  "Give it another.");
    }
    PlannedBaseline plan{&promoted, session.baselines().load(promoted.key)};
    const bool writes = !plan.old || options.existing != PromotionOptions::Existing::keep;
    (writes ? promotion.written : promotion.kept).push_back(promoted.key);
    if (!session.project().case_index.contains(promoted.key)) {
      if (declares) rows.push_back(&promoted);
      if (!declares && writes) ++promotion.undeclared;
    }
    if (!writes) continue;
    plan.old_recording = session.baselines().load_recording(promoted.key);
    plans.push_back(std::move(plan));
  }

  size_t begun = 0;
  try {
    while (begun < plans.size()) write_baseline(session, plans[begun++], options.existing, console);
    if (!rows.empty()) promotion.declared = declare_cases(session.project(), rows);
  } catch (const Error&) {
    for (size_t i = 0; i < begun; ++i) undo(session.baselines(), plans[i], console);
    throw;
  }
  return promotion;
}

void explain_promotion(const Session& session, const Promotion& promotion, bool announced, Console& console) {
  const project::Project& project = session.project();
  if (promotion.declared > 0) {
    console.say(
        fmt::format("Declared {} in {}.{}", count_of(promotion.declared, "case"),
                    display_path(project.stored_cases_file()),
                    takes_input(project) ? "" : " The agent now runs once for each, and gets it on stdin."));
  }
  if (promotion.undeclared == 0) return;
  const std::string text = fmt::format(
      "The agent is taken for a script, so it must open {} itself, or `trodden run` reports MISSING. If it "
      "reads its case from stdin, repeat this with --declare.",
      promotion.undeclared == 1 ? "this case" : "these cases");
  if (announced) return console.inform(text);
  console.warn(text);
}

}  // namespace trodden::workflow
