#include "trodden/check/gate.hpp"

#include "trodden/check/statistics.hpp"
#include "trodden/check/verdict.hpp"
#include "unit/catch.hpp"

using namespace trodden::check;

namespace {

CaseResult sampled_case(int recordings_off, int recordings, int runs_off, int runs) {
  CaseResult result{.runs = runs, .passes = runs - runs_off};
  result.samples = {recordings, recordings_off, runs, runs_off, 1, runs_off > 0 ? 1 : 0};
  if (runs_off > 0) result.shown.verdict = Verdict::regressed;
  result.is_flaky = runs_off > 0 && runs_off < runs;
  return result;
}

Report gated_suite(size_t quiet_cases, const std::vector<CaseResult>& others) {
  Report run;
  run.cases.assign(quiet_cases, sampled_case(0, 3, 0, 1));
  run.cases.insert(run.cases.end(), others.begin(), others.end());
  apply_statistical_gate(run);
  return run;
}

}  // namespace

TEST_CASE("pass^k is C(c,k) / C(n,k)") {
  CHECK(pass_power(3, 4, 2) == Approx(0.5));
  CHECK(pass_power(7, 10, 3) == Approx(35.0 / 120));
  CHECK(pass_power(2, 10, 3) == 0);
}

TEST_CASE("the exact test gives the textbook values") {
  CHECK(chance_of_as_many({{0, 4, 4, 4}}) == Approx(1.0 / 70));
  CHECK(chance_of_as_many({{1, 4, 3, 4}}) == Approx(17.0 / 70));
  CHECK(chance_of_as_many({{0, 3, 1, 1}, {0, 3, 1, 1}, {1, 3, 0, 1}}) == Approx(10.0 / 64));
  CHECK(chance_of_as_many({{0, 3, 0, 1}}) == 1);
}

TEST_CASE("only differing cases with known noise are run again") {
  const std::vector<CaseResult> cases{sampled_case(0, 3, 0, 1), sampled_case(0, 3, 1, 1),
                                      sampled_case(0, 2, 1, 1), sampled_case(0, 3, 1, 3),
                                      sampled_case(0, 3, 3, 3)};
  CHECK(further_runs_needed(cases) == std::vector<int>{0, 2, 0, 0, 3});
}

TEST_CASE("a slip is noise, and a case that keeps slipping is not") {
  CHECK(exit_code_of(gated_suite(20, {sampled_case(0, 3, 1, 3)})) == 0);
  CHECK(exit_code_of(gated_suite(20, {sampled_case(0, 3, 9, 10)})) == 1);
  CHECK(exit_code_of(gated_suite(20, {sampled_case(5, 10, 6, 10)})) == 0);
  CHECK(exit_code_of(gated_suite(20, {sampled_case(0, 2, 1, 3)})) == 1);
}

TEST_CASE("many slips at once fail the suite") {
  const Report run = gated_suite(20, std::vector(4, sampled_case(0, 3, 1, 3)));
  REQUIRE(run.gate);
  CHECK(run.gate.value_or(GateResult{}).suite_is_worse);
  CHECK(exit_code_of(run) == 1);
}

TEST_CASE("cases that were split when recorded do not fail the suite by staying split") {
  CaseResult split = sampled_case(1, 3, 1, 3);
  split.samples.first_runs_minority = 1;
  CHECK(exit_code_of(gated_suite(20, std::vector(12, split))) == 0);
}
