#pragma once

#include <map>
#include <vector>

#include "compare/alignment.hpp"
#include "compare/conversation.hpp"
#include "compare/habits.hpp"
#include "compare/sides.hpp"
#include "trodden/compare/compare.hpp"

namespace trodden::compare {

/// One run against one variant: all that the rules look at.
struct Scene {
  const Variant& variant;
  const Trajectory& run;
  const Sides& sides;
  const Alignment& alignment;
  const Habits& habits;
  const Question& question;
  const Standard& standard;
};

/// Changes found by the rules that look beyond one row. They stand in for what the row alone would show.
using Findings = std::map<size_t, std::vector<Change>>;

/// Checks that no longer guard their writes.
void find_lost_checks(const Scene& scene, Findings& findings);
/// Reads that stopped returning data, and a run that calls no tool.
void find_lost_reads(const Scene& scene, Findings& findings);
/// The replies that end the earlier turns of a conversation, judged as answers.
void find_changed_replies(const Scene& scene, Findings& findings);

/// By row: writes to one thing, and handoffs, that now come before one that they followed. The row
/// that was overtaken has an empty entry.
Findings order_changes(const Scene& scene);
/// What one row shows by itself.
std::vector<Change> row_changes(const Scene& scene, const Row& row);
/// Of the given severity, but for text that is only reworded.
std::vector<Change> argument_changes(const Scene& scene, const Row& row, Severity severity);
std::vector<Change> answer_changes(const Scene& scene);
/// An earlier result that differs, or "".
std::string changed_result(const Scene& scene, size_t before_row);

}  // namespace trodden::compare
