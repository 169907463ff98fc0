#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "workflow/session.hpp"

// The one place that decides whether a shown run may become a baseline, and makes it one.
namespace trodden::workflow {

struct AcceptanceOptions {
  bool as_variant = false;  ///< --add
  bool with_usage = false;  ///< --usage
  std::string command;      ///< That made the run.
};

/// Many cases accepted at once, by `approve` or as a group in `review`.
struct Sweep {
  std::set<CaseKey> named;
  std::set<std::string> change_ids;  ///< If any: a case needs one, and no other suspicious change in any run.
  bool only_expected = false;
  bool migrated = false;  ///< The changes shown are against another model, and not the stored baseline.
};

struct Acceptance {
  enum class Kind { unchanged, written, recording_refreshed };

  Kind kind = Kind::unchanged;
  std::vector<std::string> freed;  ///< A sentence for each argument that the runs showed to vary.
};

/// Why the run may not become a baseline, if so: its verdict, or the user's annotation.
std::optional<std::string> obstacle_to(Session& session, const check::CaseResult& shown);
/// Why the sweep does not take this case, if so.
std::optional<std::string> reason_to_leave_out(Session& session, const check::CaseResult& shown,
                                               const Sweep& sweep);
/// Whether the baseline, as it is now, passes the run.
bool is_already_accepted(Session& session, const check::CaseResult& shown);
/// Whether accepting the run shown would leave out others of the case, which did something else.
bool runs_disagree(Session& session, const check::CaseResult& shown);

/// Throws Error on an obstacle, and where the baseline has changed since the run.
Acceptance accept_run(Session& session, const check::CaseResult& shown, const AcceptanceOptions& options);

/// Empty where there is no baseline.
std::string baseline_digest(const Session& session, const CaseKey& key);

}  // namespace trodden::workflow
