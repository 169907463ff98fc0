#pragma once

#include "workflow/session.hpp"

// Runs that already happened become cases with baselines, and no file that a user wrote is rewritten.
namespace trodden::workflow {

struct CaseToPromote {
  CaseKey key;
  Json input;
  std::vector<std::string> tags;
  std::vector<Trajectory> runs;
  SharedRecording recording;
};

struct Promotion {
  std::vector<CaseKey> written;
  std::vector<CaseKey> kept;  ///< These had a baseline, and still have that one.
  size_t declared = 0;        ///< Rows added to cases.jsonl.
  size_t undeclared = 0;      ///< Written, and left for a script to announce.
};

/// All or nothing. `announced` says that a script named these cases itself.
Promotion promote_cases(Session& session, const std::vector<CaseToPromote>& cases, bool announced,
                        const PromotionOptions& options, Console& console);

/// Says how the agent will meet the cases.
void explain_promotion(const Session& session, const Promotion& promotion, bool announced, Console& console);

}  // namespace trodden::workflow
