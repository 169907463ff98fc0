#include <fmt/format.h>

#include <algorithm>

#include "trodden/support/json.hpp"

namespace trodden {
namespace {

/// Lays out containers; nlohmann prints fractions and escapes. Its own dump would lose big integers.
class JsonPrinter {
 public:
  JsonPrinter(bool indented, const std::vector<std::string_view>& leading_keys)
      : indented_(indented), leading_keys_(leading_keys) {}

  std::string text;

  void print(const Json& value, size_t depth) {
    if (value.is_string()) {
      print_string(value.get_ref<const std::string&>());
    } else if (value.is_object()) {
      print_object(value, depth);
    } else if (value.is_array()) {
      print_array(value, depth);
    } else if (is_big_integer(value)) {
      text.append(value.get_binary().begin(), value.get_binary().end());
    } else if (value.is_number_unsigned()) {
      text += fmt::format_int(value.get<uint64_t>()).c_str();
    } else if (value.is_number_integer()) {
      text += fmt::format_int(value.get<int64_t>()).c_str();
    } else if (value.is_boolean()) {
      text += value.get<bool>() ? "true" : "false";
    } else if (value.is_null()) {
      text += "null";
    } else {
      text += value.dump();
    }
  }

 private:
  void print_string(const std::string& value) {
    const auto plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
    if (std::all_of(value.begin(), value.end(), plain)) {
      text += '"';
      text += value;
      text += '"';
    } else {
      text += Json(value).dump(-1, ' ', false, Json::error_handler_t::replace);
    }
  }

  void print_array(const Json& array, size_t depth) {
    text += '[';
    bool first = true;
    for (const Json& element : array) {
      begin_item(first, depth + 1);
      print(element, depth + 1);
    }
    if (!first) break_line(depth);
    text += ']';
  }

  void print_object(const Json& object, size_t depth) {
    text += '{';
    bool first = true;
    const auto print_member = [&](const std::string& key, const Json& value) {
      begin_item(first, depth + 1);
      print_string(key);
      text += ':';
      if (indented_) text += ' ';
      print(value, depth + 1);
    };
    for (const std::string_view key : leading_keys_) {
      if (const auto found = object.find(key); found != object.end()) print_member(found.key(), *found);
    }
    for (const auto& [key, value] : object.get_ref<const Json::object_t&>()) {
      if (std::find(leading_keys_.begin(), leading_keys_.end(), key) == leading_keys_.end()) {
        print_member(key, value);
      }
    }
    if (!first) break_line(depth);
    text += '}';
  }

  void begin_item(bool& first, size_t depth) {
    if (!std::exchange(first, false)) text += ',';
    break_line(depth);
  }

  void break_line(size_t depth) {
    if (indented_) text.append(1, '\n').append(depth * 2, ' ');
  }

  bool indented_;
  const std::vector<std::string_view>& leading_keys_;
};

}  // namespace

std::string to_text(const Json& value) {
  const std::vector<std::string_view> no_keys;
  JsonPrinter printer(false, no_keys);
  printer.print(value, 0);
  return std::move(printer.text);
}

std::string to_pretty_text(const Json& value, const std::vector<std::string_view>& leading_keys) {
  JsonPrinter printer(true, leading_keys);
  printer.print(value, 0);
  printer.text += '\n';
  return std::move(printer.text);
}

std::string as_text(const Json& value) {
  if (value.is_null()) return "";
  return value.is_string() ? value.get<std::string>() : to_text(value);
}

}  // namespace trodden
