#include "workflow/selection/scope.hpp"

#include <fmt/format.h>

#include "trodden/support/text.hpp"
#include "workflow/selection/case_names.hpp"
#include "workflow/selection/script_suites.hpp"
#include "workflow/selection/shards.hpp"

namespace trodden::workflow {
namespace {

void require_known(const std::vector<std::string>& names, const std::set<std::string>& known,
                   std::string_view noun) {
  for (const std::string& name : names) {
    if (known.contains(name)) continue;
    throw Error(fmt::format("the selection matches no case: there is no {} '{}'", noun, name),
                known.empty()
                    ? "`trodden list` shows the cases, with their suites and tags."
                    : fmt::format("Did you mean '{}'?", nearest_name(name, {known.begin(), known.end()})));
  }
}

}  // namespace

Scope::Scope(const Session& session, const RunOptions& options, Origin origin)
    : session_(session),
      selection_(options.selection),
      is_declared_(origin == Origin::project && !session.project().cases.empty()),
      shard_(options.shard) {
  if (is_declared_) {
    std::vector<CaseKey> known;
    std::set<std::string> tags;
    for (const project::Case& declared : session.project().cases) {
      if (selection_.is_filtered()) known.push_back(declared.key);
      tags.insert(declared.tags.begin(), declared.tags.end());
      if (selection_.includes(declared.key, declared.tags)) declared_.push_back(&declared);
    }
    check_names(known);
    check_tags(tags);
    if (declared_.empty()) throw nothing_selected({});
  }
  if (options.impact.requested()) impact_ = find_impact(session, options.impact);
  std::erase_if(declared_,
                [&](const project::Case* tested) { return !is_affected(tested->key, tested->tags); });
  if (!shard_) return;
  declared_in_all_shards_ = declared_.size();
  declared_ = take_shard(declared_, session, options.model, *shard_);
}

size_t Scope::cases_in_all_shards(const std::set<CaseKey>& announced) const {
  if (!shard_ || shard_->count == 1) return 0;
  return is_declared_ ? declared_in_all_shards_ : announced.size();
}

bool Scope::is_affected(const CaseKey& key, const std::vector<std::string>& tags) const {
  return !impact_ || impact_->everything || (!impact_->nothing && impact_->includes(key, tags));
}

bool Scope::includes(const CaseKey& key, const std::vector<std::string>& tags) const {
  return selection_.includes(key, tags) && is_affected(key, tags) && (!shard_ || is_in_shard(key, *shard_));
}

bool Scope::is_rightly_empty(bool met_selected_case) const {
  if (is_declared_) return declared_.empty();
  if (impact_ && impact_->nothing) return true;
  return met_selected_case && (impact_ || shard_);
}

void Scope::check_names(const std::vector<CaseKey>& known) const {
  // One mistyped name among several would otherwise go untested in silence.
  for (const std::string& name : selection_.cases) cases_named(name, known);
  std::set<std::string> suites;
  for (const CaseKey& key : known) suites.insert(key.suite);
  require_known(selection_.suites, suites, "suite");
}

void Scope::check_tags(const std::set<std::string>& known) const {
  require_known(selection_.tags, known, "tag");
}

Error Scope::nothing_selected(const std::set<CaseKey>& announced) const {
  if (!selection_.is_filtered()) {
    return Error("there is no case to judge",
                 "Each case begins with a `start` event, or is declared in trodden.yaml.");
  }
  if (!announced.empty()) check_names({announced.begin(), announced.end()});
  return Error("the selection matches no case",
               "`trodden list` shows the cases, with their suites and tags.");
}

std::vector<CaseKey> Scope::unclaimed(const std::set<CaseKey>& announced) const {
  if (selection_.is_filtered()) return {};
  const project::Project& project = session_.project();
  std::set<CaseKey> claimed = announced;
  for (const project::Case& declared : project.cases) claimed.insert(declared.key);
  std::set<std::string> opened;
  for (const CaseKey& key : is_declared_ ? claimed : announced) opened.insert(key.suite);

  if (!is_declared_) {
    const std::vector<std::string> names = script_names(session_);
    for (const std::string& suite : suites_other_than(opened)) {
      const std::vector<std::string> owner = session_.baselines().script_of(suite);
      if (std::ranges::find_first_of(owner, names) != owner.end()) opened.insert(suite);
    }
  }

  const bool answers_for_all = is_declared_ && !project.partial;
  std::vector<CaseKey> keys = session_.baselines().keys();
  std::erase_if(keys, [&](const CaseKey& key) {
    if (claimed.contains(key)) return true;
    if (impact_ && !impact_->everything && !impact_->edited_suites.contains(key.suite)) return true;
    if (opened.contains(key.suite)) return false;
    return !answers_for_all || session_.baselines().is_left_to_test_runner(key.suite);
  });
  return keys;
}

std::vector<std::string> Scope::unopened_suites(const std::set<CaseKey>& announced) const {
  const project::Source& source = session_.options().source;
  if (is_declared_ || selection_.is_filtered() || announced.empty() || source.target ||
      !source.command.empty())
    return {};
  std::set<std::string> opened;
  for (const CaseKey& key : announced) opened.insert(key.suite);
  std::vector<std::string> unopened;
  for (const std::string& suite : suites_other_than(opened)) {
    if (!session_.baselines().is_left_to_test_runner(suite) && session_.baselines().script_of(suite).empty())
      unopened.push_back(suite);
  }
  return unopened;
}

std::set<std::string> Scope::suites_other_than(const std::set<std::string>& opened) const {
  std::set<std::string> suites;
  for (const CaseKey& key : session_.baselines().keys(opened)) suites.insert(key.suite);
  return suites;
}

}  // namespace trodden::workflow
