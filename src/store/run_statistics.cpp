#include "store/run_statistics.hpp"

#include <fmt/format.h>

namespace trodden::store {
namespace {

constexpr std::string_view is_failing = "coalesce(verdict IN ('REGRESSED', 'FLAKY', 'FAILED', 'ERROR'), 0)";
constexpr int worst_cases_shown = 5;

/// `rest` follows the WHERE clause.
std::vector<Tally> select_tallies(sqlite::Database& database, int64_t since_ms, std::string_view name,
                                  std::string_view rest) {
  // Sums are floating point, since SQLite's integer sum fails on overflow.
  const std::string sql = fmt::format(
      "SELECT {}, count(*), sum({}), sum(steps), count(cost_usd), sum(input_tokens + 0.0), "
      "sum(output_tokens + 0.0), sum(total_tokens + 0.0), sum(cost_usd), sum(latency_ms + 0.0) "
      "FROM runs WHERE time_ms >= ? {}",
      name, is_failing, rest);
  std::vector<Tally> tallies;
  database.query(sql, {since_ms}, [&](const sqlite::Row& row) {
    tallies.push_back({.name = row.text(0),
                       .runs = row.integer(1).value_or(0),
                       .failing = row.integer(2).value_or(0),
                       .steps = row.integer(3).value_or(0),
                       .priced = row.integer(4).value_or(0),
                       .usage = {.input_tokens = row.integer(5),
                                 .output_tokens = row.integer(6),
                                 .total_tokens = row.integer(7),
                                 .cost_usd = row.real(8),
                                 .latency_ms = row.integer(9)}});
  });
  return tallies;
}

/// One flip is a regression or its fix; a case is flaky from the second, or once it was FLAKY.
std::vector<Flakiness> select_flakiest(sqlite::Database& database, int64_t since_ms) {
  const std::string sql = fmt::format(
      "SELECT suite, case_id, count(*), sum(failing), sum(flaky OR failing != before) AS flips FROM ("
      "  SELECT suite, case_id, {0} AS failing, verdict = 'FLAKY' AS flaky,"
      "         lag({0}, 1, {0}) OVER (PARTITION BY suite, case_id ORDER BY time_ms, seq) AS before"
      "  FROM runs WHERE time_ms >= ? AND verdict NOT IN ('NEW', 'MISSING', 'STALE')) "
      "GROUP BY suite, case_id HAVING flips > 1 OR sum(flaky) > 0 "
      "ORDER BY flips * 1.0 / count(*) DESC, flips DESC, suite, case_id LIMIT {1}",
      is_failing, worst_cases_shown);
  std::vector<Flakiness> cases;
  database.query(sql, {since_ms}, [&](const sqlite::Row& row) {
    cases.push_back({.key = {row.text(0), row.text(1)},
                     .runs = row.integer(2).value_or(0),
                     .failing = row.integer(3).value_or(0),
                     .flips = row.integer(4).value_or(0)});
  });
  return cases;
}

}  // namespace

Statistics select_statistics(sqlite::Database& database, int64_t since_ms) {
  const auto by = [&](std::string_view column) {
    return select_tallies(database, since_ms, column, "GROUP BY 1 ORDER BY 2 DESC, 1");
  };
  const std::string dearest = fmt::format(
      "AND (cost_usd > 0 OR total_tokens > 0) GROUP BY suite, case_id "
      "ORDER BY avg(cost_usd) DESC, avg(total_tokens) DESC, 1 LIMIT {}",
      worst_cases_shown);
  return {.total = select_tallies(database, since_ms, "''", "").at(0),
          .by_model = by("model"),
          .by_framework = by("framework"),
          .by_suite = by("suite"),
          .flakiest = select_flakiest(database, since_ms),
          .dearest = select_tallies(database, since_ms, "suite || '/' || case_id", dearest)};
}

}  // namespace trodden::store
