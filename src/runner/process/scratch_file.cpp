#include "runner/process/scratch_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace trodden::runner {

ScratchFile::ScratchFile(fs::path path) : path_(std::move(path)) { rewrite(""); }

ScratchFile::~ScratchFile() { ::unlink(path_.c_str()); }

void ScratchFile::rewrite(std::string_view content) const {
  const Descriptor file(::open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!file) throw errno_error("write " + path_.native(), "Check TMPDIR, its free space, and `ulimit -n`.");
  write_all(file.get(), content, path_.native());
}

int64_t ScratchFile::size() const {
  struct stat status {};
  return ::stat(path_.c_str(), &status) == 0 ? status.st_size : -1;
}

void ScratchFile::read(int64_t begin, int64_t end, const TextSink& sink) const {
  if (begin >= end) return;
  const Descriptor file(::open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 65536> buffer;
  while (begin < end) {
    const size_t wanted = std::min(buffer.size(), static_cast<size_t>(end - begin));
    const ssize_t size = file ? ::pread(file.get(), buffer.data(), wanted, begin) : -1;
    if (size < 0) throw errno_error("read " + path_.native());
    if (size == 0) throw Error("the events file shrank while it was read", "Only append to TRODDEN_EVENTS.");
    sink({buffer.data(), static_cast<size_t>(size)});
    begin += size;
  }
}

}  // namespace trodden::runner
