#pragma once

// Signals belong to the process, so this is the one piece of process-wide state.
namespace trodden::interrupt {

/// From now on SIGINT, SIGTERM and SIGHUP are noted and do not kill. Call it before starting children.
void watch();
/// The first such signal, or 0.
int signal_number();
/// Readable for good once a signal has come, for poll loops; -1 before watch().
int descriptor();

}  // namespace trodden::interrupt
