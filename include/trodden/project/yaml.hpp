#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "trodden/support/files.hpp"
#include "trodden/support/json.hpp"

namespace trodden::project {

struct Document;
struct Marks;

/// A value in a file that a user wrote, and its place there. Cheap to copy. Each reader throws Error,
/// with the file, the quoted line and the fix, on a value of another kind.
class Setting {
 public:
  using KeyNames = std::vector<std::string_view>;

  Setting(std::shared_ptr<const Document> document, const Json* value, const Marks* marks, std::string name);

  /// Whether it is written and not null.
  explicit operator bool() const { return !json().is_null(); }
  /// Whether it is written, even as null.
  bool written() const { return value_ != nullptr; }
  /// Its key; for an item of a list, the list's.
  const std::string& name() const { return name_; }
  /// Null where it is not written. Unquoted YAML that is no JSON number, boolean or null is a string.
  const Json& json() const;

  /// A member of a mapping, which need not be written.
  Setting operator[](std::string_view key) const;
  /// A member that must be written and not null.
  Setting required(std::string_view key) const;
  /// In the order written. Null has none.
  std::vector<Setting> members() const;
  /// Refuses any other key, and names the nearest valid one.
  void allow_keys(const KeyNames& keys, std::string_view advice = "") const;
  /// Null has none, and a value that is no list counts as a list of one.
  std::vector<Setting> items() const;
  /// Likewise, but refuses a key with nothing after it, where that would drop a check unseen.
  std::vector<Setting> listed() const;

  /// Any scalar as it was typed, so 007, 1.10 and no stay as they are.
  std::string text() const;
  std::vector<std::string> texts() const;
  /// true or false; also yes, no, on and off.
  bool flag() const;
  double number(double least = 0, double most = std::numeric_limits<double>::max()) const;
  int64_t integer(int64_t least = 0, int64_t most = int64_t{1} << 53) const;
  /// Which of `names` it is.
  size_t choice(const KeyNames& names) const;

  Location location() const;
  Error error(const std::string& message, const std::string& hint = "") const;

  /// Calls `action`, and gives any Error from it this setting's place.
  template <class Action>
  auto located(Action action) const {
    try {
      return action();
    } catch (const Error& cause) {
      throw error(cause.what(), cause.hint());
    }
  }

 private:
  Error wrong_kind(std::string_view wanted, const std::string& hint = "") const;
  void expect_mapping() const;

  std::shared_ptr<const Document> document_;
  const Json* value_;
  const Marks* marks_;
  std::string name_;
};

constexpr size_t max_yaml_bytes = size_t{16} << 20;

/// One YAML document, with `<<` merged. An empty one is null. `file` is for error messages.
Setting parse_yaml(std::string_view text, const std::string& file);
Setting read_yaml(const fs::path& path);
/// Calls `on_row` for each line of a JSON Lines file that is not blank.
void read_json_lines(const fs::path& path, const std::function<void(const Setting&)>& on_row);

/// Block YAML that reads back as `value`. In every mapping, `leading_keys` come first, in that order.
std::string to_yaml(const Json& value, const std::vector<std::string_view>& leading_keys = {});

}  // namespace trodden::project
