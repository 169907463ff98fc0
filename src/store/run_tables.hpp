#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "trodden/store/sqlite.hpp"
#include "trodden/store/stored_run.hpp"

// The SQL behind History. Callers hold the transaction.
namespace trodden::store {

/// A run that is ready to insert, made before any lock is taken.
struct RunRow {
  RunSummary summary;
  std::vector<std::string> labels;
  std::string body;
  std::string origin;
};

RunRow row_of(const check::RunResult& result, std::string id, const std::string& command, bool has_verdict);
/// Returns its sequence number, or nothing where its id is already there.
std::optional<int64_t> insert_run(sqlite::Database& database, const RunRow& row);
/// Returns whether the run is there.
bool insert_annotation(sqlite::Database& database, const std::string& run_id, const Annotation& annotation);
/// Removes the oldest runs below `spared_from`, but for annotated ones and those of the last run.
void prune_runs(sqlite::Database& database, int64_t max_bytes, int64_t spared_from);

std::vector<RunSummary> select_runs(sqlite::Database& database, const RunFilter& filter);
std::vector<std::string> ids_starting_with(sqlite::Database& database, const std::string& prefix,
                                           int64_t limit);
std::optional<StoredRun> select_run(sqlite::Database& database, const std::string& id);

/// The result of `decode` on a column of JSON. An Error from either step means that the store is damaged.
template <class Decode>
auto decoded(const sqlite::Database& database, const std::string& text, Decode decode) {
  try {
    return decode(parse_json(text, max_stored_json_depth));
  } catch (const Error& error) {
    throw database.damage(error.what());
  }
}

inline Json decoded(const sqlite::Database& database, const std::string& text) {
  return decoded(database, text, [](Json value) { return value; });
}

}  // namespace trodden::store
