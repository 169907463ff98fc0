#pragma once

#include <map>
#include <string>

#include "trodden/support/environment.hpp"
#include "trodden/support/files.hpp"

namespace trodden::capture {

/// Files that make an agent trust the gateway's certificate, as well as all that it trusted before.
class CaBundles {
 public:
  explicit CaBundles(std::string certificate) : certificate_(std::move(certificate)) {}

  /// The variables that name them, for an agent with this environment and folder.
  Environment variables(const Environment& environment, const fs::path& agent_folder);

 private:
  std::string extended(const fs::path& original);

  std::string certificate_;
  TemporaryFolder folder_;
  std::map<fs::path, fs::path> by_original_;
};

}  // namespace trodden::capture
