#pragma once

#include "store/run_tables.hpp"

namespace trodden::store {

Statistics select_statistics(sqlite::Database& database, int64_t since_ms);

}  // namespace trodden::store
