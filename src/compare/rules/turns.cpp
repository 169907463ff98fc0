#include "compare/rules/turns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_map>

namespace trodden::compare {
namespace {

/// Whether the recorded agent spoke before any message of the user, because the case's input was its first
/// request. That turn has the number 0. A run that reports no message has only that turn, and shows nothing.
bool input_is_a_turn(const RuleContext& context) {
  const auto is_reply = [](const Action& action) { return action.is_said_by("assistant"); };
  const auto is_message = [](const Action& action) { return action.step->kind == StepKind::message; };
  const auto reply = std::ranges::find_if(context.pair.before(), is_reply);
  return reply != context.pair.before().end() && reply->turn == 0 &&
         std::ranges::any_of(context.pair.after(), is_message);
}

void find_early_writes(const RuleContext& context, int first_turn, ChangesByRow& findings) {
  std::unordered_map<Hash, size_t> writes_so_far;
  for (const Action& write : context.pair.after()) {
    if (!write.is_call() || !write.took_effect()) continue;
    const size_t count = ++writes_so_far[write.tool];
    const size_t row = context.alignment.row_of_run(write);
    const Action* recorded = context.alignment.rows()[row].before;
    if (recorded == nullptr || write.turn < first_turn || write.turn > context.question.same_turns ||
        recorded->turn <= write.turn)
      continue;
    if (context.invariants.others_wrote_by(context.variant, write.name(), count, write.turn)) continue;
    findings[row].push_back(
        {.kind = "write_early",
         .severity = Severity::suspicious,
         .tool = write.name(),
         .summary = fmt::format("{} no longer waits for the user", write.name()),
         .detail = fmt::format("it comes in turn {}, and came in turn {}", write.turn + 1 - first_turn,
                               recorded->turn + 1 - first_turn)});
  }
}

void find_idle_turns(const RuleContext& context, ChangesByRow& findings) {
  std::set<int> settled;
  std::unordered_map<Hash, int> first_made_in;
  for (const Action& action : context.pair.after()) {
    if (!action.is_call() || action.gives_answer) continue;
    settled.insert(action.turn);
    first_made_in.emplace(action.key, action.turn);
  }
  // A run that calls no tool at all is reported as that.
  if (settled.empty()) return;
  for (const Action& call : context.pair.before()) {
    if (!call.is_call() || call.turn == 0 || call.turn > context.question.same_turns ||
        settled.contains(call.turn))
      continue;
    const Action* now = context.alignment.counterpart(call);
    const bool is_already_made = (now != nullptr && now->turn < call.turn) ||
                                 (first_made_in.contains(call.key) && first_made_in[call.key] < call.turn);
    const bool is_dropped_write = call.took_effect() && now == nullptr;
    if (is_already_made || is_dropped_write || only_computes(*call.step) ||
        !context.invariants.always_called_a_tool_in(call.turn))
      continue;
    settled.insert(call.turn);
    findings[context.alignment.row_of_recorded(call)].push_back(
        {.kind = "no_tool_called",
         .severity = Severity::suspicious,
         .tool = call.name(),
         .before = *call.args,
         .summary = "a turn that called tools now calls none",
         .detail = fmt::format("turn {} called {}", call.turn, call.name())});
  }
}

}  // namespace

ChangesByRow turn_changes(const RuleContext& context) {
  ChangesByRow findings;
  if (context.pair.before().empty() || context.pair.before().back().turn == 0) return findings;
  const int first_turn = input_is_a_turn(context) ? 0 : 1;
  if (context.pair.before().back().turn == first_turn) return findings;
  find_early_writes(context, first_turn, findings);
  find_idle_turns(context, findings);
  return findings;
}

}  // namespace trodden::compare
