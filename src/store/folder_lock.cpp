#include "trodden/store/folder_lock.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <cerrno>

#include "trodden/support/error.hpp"

namespace trodden::store {

FolderLock::FolderLock(const fs::path& folder, Access access) {
  std::error_code failure;
  if (access == Access::write) fs::create_directories(folder, failure);
  if (failure) {
    throw Error(fmt::format("cannot create the folder {}: {}", display_path(folder), failure.message()),
                "Check that its parent is writable and that the disk is not full.");
  }
  folder_ = Descriptor(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder_ && errno == ENOENT) return;
  if (!folder_) throw errno_error("open the folder " + display_path(folder));
  do {
    held_ = ::flock(folder_.get(), access == Access::write ? LOCK_EX : LOCK_SH) == 0;
  } while (!held_ && errno == EINTR);
}

}  // namespace trodden::store
