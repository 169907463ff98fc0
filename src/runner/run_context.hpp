#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>

#include "trodden/capture/gateway.hpp"
#include "trodden/project/project.hpp"
#include "trodden/support/files.hpp"

namespace trodden::runner {

/// What the agents of one Runner share. Safe to use from several threads.
class RunContext {
 public:
  RunContext(const project::Project& tested, const Redactor& secrets, const capture::Options& settings)
      : project(tested), redactor(secrets), capture(settings) {}

  /// Started on first use, so that a run without capture opens no port.
  capture::Gateway& gateway();
  /// A new name in the run's temporary folder.
  fs::path scratch_path(std::string_view name);

  void stop() { stopped_ = true; }
  /// By stop() or by a signal.
  bool stopped() const;

  const project::Project& project;
  const Redactor& redactor;
  const capture::Options& capture;

 private:
  std::mutex mutex_;
  std::optional<TemporaryFolder> scratch_;
  size_t scratch_names_ = 0;
  std::unique_ptr<capture::Gateway> gateway_;
  std::atomic<bool> stopped_ = false;
};

}  // namespace trodden::runner
