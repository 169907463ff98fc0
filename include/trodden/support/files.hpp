#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace trodden {

namespace fs = std::filesystem;

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() { close(); }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  void close();

 private:
  int fd_ = -1;
};

constexpr size_t max_file_bytes = size_t{1} << 30;

void check_file_size(const fs::path& path, size_t size, size_t max_bytes = max_file_bytes);
std::string read_file(const fs::path& path, size_t max_bytes = max_file_bytes);
std::optional<std::string> read_file_if_present(const fs::path& path, size_t max_bytes = max_file_bytes);
/// A file that a person saved, without its BOM. Throws Error, with the line, unless it is UTF-8.
std::string read_text_file(const fs::path& path, size_t max_bytes = max_file_bytes);

/// Readers see the old content or the new, even after kill -9. Creates missing folders.
void write_file_atomically(const fs::path& path, std::string_view content);
/// Whether it is the temporary file of such a write.
bool is_unfinished_write(const fs::path& path);
enum class ClosedPipe { fail, ignore };
/// `name` is for the error message.
void write_all(int fd, std::string_view content, std::string_view name, ClosedPipe closed = ClosedPipe::fail);

/// Both go by the extension.
bool is_yaml_file(const fs::path& path);
bool is_script_file(const fs::path& path);

/// The path as a user would type it from the current folder.
std::string display_path(const fs::path& path);

/// A private folder, by default under TMPDIR, removed with all that it holds.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const fs::path& parent = {});
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace trodden
