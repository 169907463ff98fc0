#pragma once

#include <cstdint>
#include <string_view>

#include "runner/process/process.hpp"

namespace trodden::runner {

/// A file shared with an agent by name, and removed with this object. It holds no descriptor, since the
/// agent may put another file in its place.
class ScratchFile {
 public:
  /// Creates it, empty.
  explicit ScratchFile(fs::path path);
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  const fs::path& path() const { return path_; }
  void rewrite(std::string_view content) const;
  /// -1 if it is gone.
  int64_t size() const;
  /// The bytes from `begin` up to `end`, in pieces.
  void read(int64_t begin, int64_t end, const TextSink& sink) const;

 private:
  fs::path path_;
};

}  // namespace trodden::runner
