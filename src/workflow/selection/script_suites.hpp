#pragma once

#include "workflow/session.hpp"

namespace trodden::workflow {

/// What the session's script is known by: its file and arguments, whichever interpreter starts it, and, if
/// it is the configured agent, that configuration. Several scripts may share one baselines folder.
std::vector<std::string> script_names(const Session& session);

/// Notes that the script of these names opens the case's suite. It does nothing where there are no names.
void claim_suite(const Session& session, const CaseKey& key, const std::vector<std::string>& names);

}  // namespace trodden::workflow
