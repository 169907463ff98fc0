#include "compare/rules/replies.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compare/answers/judge.hpp"
#include "trodden/support/text.hpp"
#include "trodden/values/prose.hpp"

namespace trodden::compare {
namespace {

using JudgeKind = project::Judge::Kind;
constexpr int recordings_for_a_constant = 3;

bool is_fenced(const Json& answer) {
  const std::string_view text = answer.is_string() ? trim(answer.get_ref<const std::string&>()) : "";
  return text.starts_with("```") && text.ends_with("```") && contains(text, "\n");
}

/// An answer that is JSON text, bare or in a code fence, is compared as JSON.
LazyCopy as_data(const Json& answer) {
  if (!answer.is_string()) return LazyCopy(answer);
  std::string_view text = trim(answer.get_ref<const std::string&>());
  if (is_fenced(answer)) {
    text.remove_prefix(text.find('\n'));
    text = trim(text.substr(0, text.size() - 3));
  }
  LazyCopy data(answer);
  if (text.starts_with('{') || text.starts_with('[')) {
    if (auto parsed = try_parse_json(text)) data.assign(std::move(*parsed));
  }
  return data;
}

Change answer_change(const Json& before, const Json& after, Judgement judgement) {
  return {.kind = judgement.differs ? "answer_changed" : "answer_reworded",
          .severity = judgement.differs ? Severity::suspicious : Severity::expected,
          .before = before,
          .after = after,
          .summary = judgement.differs ? "the answer changed" : "the answer is reworded",
          .detail = std::move(judgement.reason)};
}

/// Fields of prose are judged as answers are. All else must be equal.
std::vector<Change> field_changes(const RuleContext& context, const Json& before, const Json& after) {
  std::vector<Change> changes;
  for_each_difference(before, after, Lists::whole, [&](const Difference& difference) {
    const Json old = difference.before == nullptr ? Json() : *difference.before;
    const Json now = difference.after == nullptr ? Json() : *difference.after;
    const bool is_text = old.is_string() && now.is_string() &&
                         (values::is_prose(difference.key(), as_text(old)) ||
                          values::is_prose(difference.key(), as_text(now)));
    Change& change = changes.emplace_back(answer_change(
        old, now,
        is_text ? judge_texts(as_text(old), as_text(now), context.question.text, context.criteria)
                : Judgement{true, difference_text(difference)}));
    change.path = query::path_text(difference.path);
    change.summary += fmt::format(" at `{}`", change.path);
  });
  return changes;
}

std::vector<Change> changes_between(const RuleContext& context, const Json& before, const Json& after) {
  const JudgeKind judge = context.criteria.rules.judge.kind;
  const bool is_lexical =
      judge == JudgeKind::exact || (judge == JudgeKind::facts && context.question.is_same);
  if (is_lexical && before.is_structured() && before.type() == after.type())
    return field_changes(context, before, after);

  const bool is_text = (before.is_string() || before.is_null()) && (after.is_string() || after.is_null());
  if (is_lexical && !is_text) {
    return {answer_change(before, after,
                          {true, fmt::format("{} was replaced by {}", brief(before), brief(after))})};
  }
  const std::string text = as_text(after);
  // Replies to different questions are bound to differ in their facts.
  if (judge == JudgeKind::facts && !context.question.is_same && !trim(text).empty())
    return {answer_change(before, after,
                          {false, "its facts are not compared, since the user's messages differ"})};
  return {answer_change(before, after,
                        judge_texts(as_text(before), text, context.question.text, context.criteria))};
}

bool has_suspicious(const std::vector<Change>& changes) {
  return std::ranges::count(changes, Severity::suspicious, &Change::severity) > 0;
}

/// No answer and an empty one are the same.
bool is_same_answer(const Json& before, const Json& after) {
  const auto is_none = [](const Json& answer) { return answer.is_null() || answer == ""; };
  return same_json(before, after) || (is_none(before) && is_none(after));
}

std::string constant_no_longer_given(const RuleContext& context, const Json& after) {
  if (context.invariants.recordings() < recordings_for_a_constant || !after.is_string()) return "";
  std::vector<std::string> recorded;
  for (const Variant& variant : context.invariants.variants()) {
    recorded.push_back(as_text(*context.pair.recorded_value(LazyCopy(variant.trajectory.answer))));
    for (const Json& other : variant.other_answers) {
      recorded.push_back(as_text(*context.pair.recorded_value(LazyCopy(other))));
    }
  }
  return dropped_constant(recorded, as_text(after));
}

/// A recording that gave no figure is no evidence for a new one, in place of that which another gave.
std::vector<Change> replaced_figure(const RuleContext& context, const std::vector<const Json*>& recorded,
                                    const Json& after) {
  std::string all;
  for (const Json* answer : recorded) all += as_text(*answer) + "\n";
  if (dropped_constant({as_text(after)}, all).empty()) return {};
  for (const Json* answer : recorded) {
    if (dropped_constant({as_text(*answer)}, as_text(after)).empty()) continue;
    if (auto changes = changes_between(context, *answer, after); has_suspicious(changes)) return changes;
  }
  return {};
}

}  // namespace

std::vector<Change> answer_changes(const RuleContext& context) {
  const JudgeKind judge = context.criteria.rules.judge.kind;
  const Json& recorded = context.variant.trajectory.answer;
  if (judge == JudgeKind::ignore || is_same_answer(recorded, context.run.answer)) return {};
  const LazyCopy before = context.pair.recorded_value(as_data(recorded));
  const LazyCopy after = context.pair.run_value(as_data(context.run.answer));
  if (same_json(*before, *after)) {
    if (is_fenced(recorded) == is_fenced(context.run.answer)) return {};
    return {answer_change(recorded, context.run.answer,
                          {judge == JudgeKind::exact, "a code fence came or went"})};
  }
  std::vector<LazyCopy> others;
  for (const Json& other : context.variant.other_answers) {
    if (same_json(*others.emplace_back(context.pair.recorded_value(as_data(other))), *after)) return {};
  }

  std::vector<Change> changes = changes_between(context, *before, *after);
  if (judge != JudgeKind::facts || !context.question.is_same) return changes;
  if (!others.empty()) {
    std::vector<const Json*> answers{&*before};
    for (const LazyCopy& other : others) answers.push_back(&*other);
    if (auto replaced = replaced_figure(context, answers, *after); !replaced.empty()) return replaced;
  }
  for (auto other = others.begin(); other != others.end() && has_suspicious(changes); ++other) {
    if (auto against = changes_between(context, **other, *after); !has_suspicious(against))
      changes = std::move(against);
  }
  if (has_suspicious(changes)) return changes;
  const std::string constant = constant_no_longer_given(context, *after);
  if (constant.empty()) return changes;
  return {answer_change(*before, *after,
                        {true, fmt::format("{} is gone, which every recording gave", constant)})};
}

void find_changed_replies(const RuleContext& context, ChangesByRow& findings) {
  const std::vector<Turn> before = earlier_turns(context.pair.before(), context.question);
  const std::vector<Turn> after = earlier_turns(context.pair.after(), context.question);
  const std::vector<Action>& actions = context.pair.after();
  const bool reports_replies =
      before.size() == after.size() &&
      std::ranges::any_of(actions, [](const Action& action) { return action.is_said_by("assistant"); });
  for (size_t turn = 0; turn < std::min(before.size(), after.size()); ++turn) {
    if (!context.question.is_same && !is_same_request(before[turn], after[turn])) return;
    const Action* reply = after[turn].reply;
    const bool fell_silent = reply == nullptr && !after[turn].has_message && reports_replies;
    if (before[turn].reply == nullptr || (reply == nullptr && !fell_silent)) continue;
    const Json& old = *before[turn].reply->args;
    const Json now = reply != nullptr ? *reply->args : Json("");
    Judgement judgement =
        judge_texts(as_text(old), as_text(now), as_text(*after[turn].request->args), context.criteria);
    if (!judgement.differs) continue;
    Change change = answer_change(old, now, std::move(judgement));
    change.kind = "reply_changed";
    change.summary = "a reply to the user changed";
    const size_t row = reply != nullptr ? context.alignment.row_of_run(*reply)
                                        : context.alignment.row_of_recorded(*before[turn].reply);
    findings[row].push_back(std::move(change));
  }
}

}  // namespace trodden::compare
