#include "workflow/adoption.hpp"

#include <fmt/format.h>

#include <set>

#include "trodden/compare/learn.hpp"
#include "trodden/project/yaml.hpp"
#include "trodden/store/folder_lock.hpp"
#include "trodden/support/text.hpp"
#include "workflow/stored_runs.hpp"

namespace trodden::workflow {
namespace {

struct BaselineChange {
  const CaseToAdopt* adopted = nullptr;
  Baseline fresh;
  std::optional<Baseline> old;
  SharedRecording old_recording;
};

/// One declared case makes the agent no script, which would strand the baselines that it has as one.
bool should_declare(const Session& session, bool announced) {
  if (takes_input(session.project())) return true;
  return !announced && session.baselines().keys().empty();
}

Json input_for_baseline(const Session& session, const CaseToAdopt& adopted, Console& console) {
  if (!session.project().case_index.contains(adopted.key)) return adopted.input;
  Json declared = session.project().case_for(adopted.key).input;
  session.redactor().redact_within(declared);
  if (!adopted.input.is_null() && !same_json(declared, adopted.input)) {
    console.warn(fmt::format("{} is declared with another input than this run had", adopted.key.text()));
  }
  return declared;
}

std::optional<BaselineChange> plan_baseline(Session& session, const CaseToAdopt& adopted,
                                            AdoptionOptions::Existing existing, Console& console) {
  BaselineChange change{.adopted = &adopted, .fresh = {.key = adopted.key}};
  if (std::optional<store::StoredBaseline> stored = session.baselines().load(adopted.key)) {
    if (existing == AdoptionOptions::Existing::keep) return std::nullopt;
    change.old = change.fresh = std::move(stored->baseline);
    change.old_recording = session.baselines().load_recording(adopted.key);
    if (existing == AdoptionOptions::Existing::replace) change.fresh.variants.clear();
  }
  if (change.fresh.variants.empty()) change.fresh.input = input_for_baseline(session, adopted, console);
  const compare::Criteria standard = session.standard_for(*session.project().case_for(adopted.key).suite);
  change.fresh = compare::with_runs(std::move(change.fresh), adopted.runs, standard);
  for (const std::string& warning : compare::warnings_about(change.fresh, standard)) {
    console.warn(fmt::format("{}: {}", adopted.key.text(), warning));
  }
  return change;
}

/// Its members are in the order that people read them, which sorted keys are not.
std::string stored_case_row(const project::Project& project, const CaseToAdopt& adopted) {
  std::string row = fmt::format(R"({{"suite": {}, "id": {}, "input": {})", to_text(adopted.key.suite),
                                to_text(adopted.key.id), to_text(adopted.input));
  if (!adopted.tags.empty()) row += R"(, "tags": )" + to_text(Json(adopted.tags));
  // It has no assertions of its own, so only its baseline makes it a test.
  if (!project.case_for(adopted.key).snapshot) row += R"(, "snapshot": true)";
  if (const Json turns = turns_of(adopted.runs.front()); !turns.is_null())
    row += R"(, "turns": )" + to_text(turns);
  return row + "}\n";
}

/// The file is read again under the lock, since another process may have added to it.
size_t declare_cases(const project::Project& project, const std::vector<const CaseToAdopt*>& cases) {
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
  for (const CaseToAdopt* adopted : cases) {
    if (listed.contains(adopted->key)) continue;
    text += stored_case_row(project, *adopted);
    ++added;
  }
  if (added > 0) write_file_atomically(path, text);
  return added;
}

void undo_changes(const store::BaselineStore& baselines, const std::vector<BaselineChange>& changes,
                  size_t count, Console& console) {
  for (size_t i = 0; i < count; ++i) {
    const BaselineChange& change = changes[i];
    try {
      if (change.old) {
        baselines.save(*change.old, change.old_recording);
      } else {
        baselines.remove(change.fresh.key);
      }
    } catch (const Error& error) {
      console.warn(fmt::format("while undoing {}: {}", change.fresh.key.text(), error.what()));
    }
  }
}

}  // namespace

Adoption adopt_cases(Session& session, const std::vector<CaseToAdopt>& cases, bool announced,
                     const AdoptionOptions& options, Console& console) {
  const bool declares = options.declare ? *options.declare : should_declare(session, announced);
  Adoption adoption;
  std::vector<BaselineChange> changes;
  std::vector<const CaseToAdopt*> rows;
  for (const CaseToAdopt& adopted : cases) {
    if (trim(adopted.key.suite).empty() || trim(adopted.key.id).empty()) {
      throw Error(fmt::format("the case '{}' has a blank suite or id", adopted.key.text()),
                  "Give it another.");
    }
    std::optional<BaselineChange> change = plan_baseline(session, adopted, options.existing, console);
    (change ? adoption.written : adoption.kept).push_back(adopted.key);
    if (!session.project().case_index.contains(adopted.key)) {
      if (declares) rows.push_back(&adopted);
      if (!declares && change) ++adoption.undeclared;
    }
    if (change) changes.push_back(std::move(*change));
  }

  size_t begun = 0;
  try {
    for (const BaselineChange& change : changes) {
      ++begun;
      // Traffic of the old behaviour would replay it, so it stays only where that behaviour does.
      const bool keeps_recording = options.existing == AdoptionOptions::Existing::add && change.old_recording;
      session.baselines().save(change.fresh,
                               keeps_recording ? std::nullopt : std::optional(change.adopted->recording));
    }
    if (!rows.empty()) adoption.declared = declare_cases(session.project(), rows);
  } catch (const Error&) {
    undo_changes(session.baselines(), changes, begun, console);
    throw;
  }
  return adoption;
}

void explain_adoption(const Session& session, const Adoption& adoption, bool announced, Console& console) {
  const project::Project& project = session.project();
  if (adoption.declared > 0) {
    console.say(
        fmt::format("Declared {} in {}.{}", count_of(adoption.declared, "case"),
                    display_path(project.stored_cases_file()),
                    takes_input(project) ? "" : " The agent now runs once for each, and gets it on stdin."));
  }
  if (adoption.undeclared == 0) return;
  const std::string text = fmt::format(
      "The agent is taken for a script, so it must open {} itself, or `trodden run` reports MISSING. If it "
      "reads its case from stdin, repeat this with --declare.",
      adoption.undeclared == 1 ? "this case" : "these cases");
  if (announced) return console.inform(text);
  console.warn(text);
}

}  // namespace trodden::workflow
