#include <fmt/format.h>

#include "query/values.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::query::python {
namespace {

std::string float_text(double number) {
  const std::string text = fmt::format("{}", number);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string python_quoted(const std::string& text) {
  const char quote = contains(text, "'") && !contains(text, "\"") ? '"' : '\'';
  std::string quoted(1, quote);
  for (const char c : text) {
    if (c == '\n' || c == '\r' || c == '\t') {
      quoted += c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t";
    } else if (static_cast<unsigned char>(c) < ' ' || c == '\x7f') {
      quoted += fmt::format("\\x{:02x}", static_cast<int>(c));
    } else {
      if (c == quote || c == '\\') quoted += '\\';
      quoted += c;
    }
  }
  return quoted + quote;
}

/// ASCII, and safe inside HTML.
std::string jinja_quoted(const std::string& text) {
  const std::string json = to_text(text);
  std::string quoted;
  for (size_t offset = 0; offset < json.size();) {
    const auto point = static_cast<uint32_t>(next_code_point(json, offset));
    if (point > 0xffff) {
      quoted += fmt::format("\\u{:04x}\\u{:04x}", 0xd7c0 + (point >> 10), 0xdc00 + (point & 0x3ff));
    } else if (point > '~' || point == '<' || point == '>' || point == '&' || point == '\'') {
      quoted += fmt::format("\\u{:04x}", point);
    } else {
      quoted += static_cast<char>(point);
    }
  }
  return quoted;
}

struct Printer {
  bool as_json = false;
  std::optional<size_t> indent;
  Budget* budget = nullptr;  ///< Set where there is an indent.
  std::string text;

  void print_string(const std::string& value) {
    text += as_json ? jinja_quoted(value) : python_quoted(value);
  }

  void break_line(size_t level) {
    if (!indent) return;
    budget->spend(*indent * level / bytes_per_step);
    text.append("\n").append(*indent * level, ' ');
  }

  void print_items(const Json& value, size_t level) {
    text += value.is_array() ? '[' : '{';
    for (auto item = value.begin(); item != value.end(); ++item) {
      if (item != value.begin()) text += indent ? "," : ", ";
      break_line(level + 1);
      if (value.is_object()) {
        print_string(item.key());
        text += ": ";
      }
      print(*item, level + 1);
    }
    if (!value.empty()) break_line(level);
    text += value.is_array() ? ']' : '}';
  }

  void print(const Json& value, size_t level = 0) {
    if (value.is_structured()) return print_items(value, level);
    if (value.is_string()) return print_string(string_of(value));
    if (value.is_number_float()) {
      text += float_text(value.get<double>());
    } else if (as_json || as_number(value)) {
      text += to_text(value);
    } else {
      text += value.is_null() ? "None" : value.get<bool>() ? "True" : "False";
    }
  }
};

}  // namespace

std::string str(const Json& value) {
  if (value.is_string()) return string_of(value);
  Printer printer;
  printer.print(value);
  return std::move(printer.text);
}

std::string tojson(const Json& value, std::optional<size_t> indent, Budget& budget) {
  Printer printer{true, indent, &budget};
  printer.print(value);
  return std::move(printer.text);
}

}  // namespace trodden::query::python
