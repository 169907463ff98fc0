#pragma once

#include "trodden/support/files.hpp"

namespace trodden::store {

/// Makes threads and processes take turns at a folder, and leaves no file behind. It dies with its
/// process, so it is never stale.
class FolderLock {
 public:
  enum class Access { read, write };

  /// Waits for its turn. For writing, it first creates the folder.
  FolderLock(const fs::path& folder, Access access);

  /// False on a file system that has no locks.
  bool held() const { return held_; }

 private:
  Descriptor folder_;
  bool held_ = false;
};

}  // namespace trodden::store
