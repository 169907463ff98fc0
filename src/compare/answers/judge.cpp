#include "compare/answers/judge.hpp"

#include "compare/answers/facts.hpp"
#include "trodden/support/text.hpp"

namespace trodden::compare {

Judgement judge_texts(const std::string& before, const std::string& after, const std::string& question,
                      const Standard& standard) {
  using JudgeKind = project::Judge::Kind;
  const JudgeKind judge = standard.rules.judge.kind;
  if (judge == JudgeKind::ignore || before == after) return {};
  if (trim(after).empty() && !trim(before).empty()) return {true, "it is now empty"};
  if (judge == JudgeKind::facts) return judge_facts(before, after, question);
  if (judge == JudgeKind::exact || standard.judge == nullptr) return {.differs = true};
  OutsideJudge::Decision decision = standard.judge->decide(question, before, after);
  return {!decision.same, std::move(decision.reason)};
}

}  // namespace trodden::compare
