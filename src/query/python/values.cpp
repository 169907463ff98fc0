#include "query/python/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::query::python {
namespace {

int depth_of(const Json& value) {
  int deepest = 0;
  if (!value.is_structured()) return deepest;
  for (const Json& item : value) deepest = std::max(deepest, depth_of(item));
  return deepest + 1;
}

Error wrong_type(std::string_view wanted, const Json& value) {
  return Error(
      fmt::format("expected {}, not the {} {}", wanted, type_name(value), abbreviated(to_text(value), 40)));
}

bool are_equal(const Json& left, const Json& right) {
  const auto plain = [](const Json& flag) { return Json(flag.get<bool>() ? 1 : 0); };
  if (left.is_boolean() == right.is_boolean()) return same_json(left, right);
  return left.is_boolean() ? same_json(plain(left), right) : same_json(left, plain(right));
}

bool is_within(const Json& part, const Json& whole) {
  if (whole.is_string()) return contains(string_of(whole), string_of(part));
  if (whole.is_object()) return part.is_string() && whole.contains(string_of(part));
  if (!whole.is_array()) throw wrong_type("a str, list or dict after 'in'", whole);
  return std::any_of(whole.begin(), whole.end(), [&](const Json& item) { return are_equal(item, part); });
}

size_t offset_of_character(std::string_view text, int64_t position) {
  size_t offset = 0;
  for (; position > 0; --position) next_code_point(text, offset);
  return offset;
}

int64_t length_of_sequence(const Json& sequence) {
  return static_cast<int64_t>(sequence.is_array() ? sequence.size() : code_point_count(string_of(sequence)));
}

Json repeated(const Json& sequence, int64_t times, Fuel& fuel) {
  Json result = sequence.is_array() ? Json::array() : Json("");
  for (; times > 0; --times) {
    fuel.spend(weight_of(sequence));
    if (sequence.is_array()) result.insert(result.end(), sequence.begin(), sequence.end());
    if (sequence.is_string()) result.get_ref<std::string&>() += string_of(sequence);
  }
  return result;
}

int64_t calculated_whole(int64_t left, std::string_view operation, int64_t right) {
  int64_t result = 0;
  bool overflows = false;
  if (operation == "+") {
    overflows = __builtin_add_overflow(left, right, &result);
  } else if (operation == "-") {
    overflows = __builtin_sub_overflow(left, right, &result);
  } else if (operation == "*") {
    overflows = __builtin_mul_overflow(left, right, &result);
  } else if (right == -1) {
    overflows = operation == "//" && __builtin_mul_overflow(left, right, &result);
  } else {
    const bool rounds_up = left % right != 0 && (left < 0) != (right < 0);
    result = operation == "%" ? left % right + (rounds_up ? right : 0) : left / right - (rounds_up ? 1 : 0);
  }
  if (overflows) throw Error("the result does not fit in 64 bits");
  return result;
}

double calculated_real(double left, std::string_view operation, double right) {
  if (operation == "+") return left + right;
  if (operation == "-") return left - right;
  if (operation == "*") return left * right;
  if (operation == "/") return left / right;
  double remainder = std::fmod(left, right);
  if (remainder != 0 && (remainder < 0) != (right < 0)) remainder += right;
  return operation == "%" ? remainder : std::round((left - remainder) / right);
}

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
  Fuel* fuel = nullptr;  ///< Set where there is an indent.
  std::string text;

  void print_string(const std::string& value) {
    text += as_json ? jinja_quoted(value) : python_quoted(value);
  }

  void break_line(size_t level) {
    if (!indent) return;
    fuel->spend(*indent * level / bytes_per_step);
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

Value new_value(Json value, Fuel& fuel) {
  fuel.spend(weight_of(value));
  if (depth_of(value) > max_stored_json_depth) throw Error("a value is nested too deeply");
  if (value.is_number_float() && !std::isfinite(value.get<double>())) throw Error("a number is too large");
  return std::make_shared<const Json>(std::move(value));
}

std::string_view type_name(const Json& value) {
  if (value.is_null()) return "NoneType";
  if (value.is_boolean()) return "bool";
  if (value.is_string()) return "str";
  if (value.is_structured()) return value.is_array() ? "list" : "dict";
  return value.is_number_float() ? "float" : "int";
}

bool is_truthy(const Json& value) {
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_number()) return value.get<double>() != 0;
  return value.is_string() ? !string_of(value).empty() : !value.empty();
}

Json number_of(const Json& value) {
  if (value.is_boolean()) return value.get<bool>() ? 1 : 0;
  if (!as_number(value)) throw wrong_type("a number", value);
  return value;
}

int64_t integer_of(const Json& value) {
  const Json number = number_of(value);
  const bool too_large =
      number.is_number_unsigned() && number.get<uint64_t>() > std::numeric_limits<int64_t>::max();
  if (!number.is_number_integer() || too_large) throw wrong_type("an int of up to 64 bits", value);
  return number.get<int64_t>();
}

const std::string& string_of(const Json& value) {
  if (!value.is_string()) throw wrong_type("a str", value);
  return value.get_ref<const std::string&>();
}

Value items_of(const Value& value, Fuel& fuel) {
  if (value->is_array()) return value;
  Json items = Json::array();
  if (value->is_object()) {
    for (const auto& entry : value->items()) items.push_back(entry.key());
    return new_value(std::move(items), fuel);
  }
  if (!value->is_string()) throw wrong_type("a list, dict or str", *value);
  const std::string& text = string_of(*value);
  for (size_t offset = 0; offset < text.size(); fuel.spend()) {
    const size_t start = offset;
    next_code_point(text, offset);
    items.push_back(text.substr(start, offset - start));
  }
  return new_value(std::move(items), fuel);
}

Value item_at(const Value& container, const Json& key, Fuel& fuel) {
  fuel.spend(weight_of(key) + (container->is_string() ? weight_of(*container) : 0));
  if (container->is_object() && key.is_string()) {
    const auto found = container->find(string_of(key));
    if (found != container->end()) return {container, &*found};
  } else if ((container->is_array() || container->is_string()) && key.is_number_integer()) {
    const int64_t length = length_of_sequence(*container);
    const int64_t position = integer_of(key) + (integer_of(key) < 0 ? length : 0);
    if (position >= 0 && position < length) {
      return container->is_array() ? Value(container, &(*container)[static_cast<size_t>(position)])
                                   : new_value(slice_of(*container, position, position + 1), fuel);
    }
  }
  throw Undefined(fmt::format("the {} has no item {}", type_name(*container), abbreviated(to_text(key), 60)));
}

Json slice_of(const Json& sequence, const Json& start, const Json& end) {
  const int64_t length = length_of_sequence(sequence);
  const auto bound = [length](const Json& given, int64_t otherwise) {
    const int64_t position = given.is_null() ? otherwise : integer_of(given);
    return std::clamp<int64_t>(position < 0 ? position + length : position, 0, length);
  };
  const int64_t first = bound(start, 0);
  const int64_t last = std::max(first, bound(end, length));
  if (sequence.is_array()) return Json::array_t(sequence.begin() + first, sequence.begin() + last);
  const std::string& text = string_of(sequence);
  const size_t offset = offset_of_character(text, first);
  return text.substr(offset, offset_of_character(text, last) - offset);
}

bool are_related(const Json& left, std::string_view relation, const Json& right) {
  if (relation == "==" || relation == "!=") return are_equal(left, right) == (relation == "==");
  if (relation == "in" || relation == "not in") return is_within(left, right) == (relation == "in");
  const bool texts = left.is_string() && right.is_string();
  const auto order = texts ? order_of(left, right) : order_of(number_of(left), number_of(right));
  if (std::is_eq(order)) return relation.ends_with('=');
  return relation.starts_with('<') ? std::is_lt(order) : std::is_gt(order);
}

Json calculated(const Json& left, std::string_view operation, const Json& right, Fuel& fuel) {
  if (operation == "~") return str(left) + str(right);
  if (operation == "+" && left.is_string()) return string_of(left) + string_of(right);
  if (operation == "+" && left.is_array() && right.is_array()) {
    Json both = left;
    both.insert(both.end(), right.begin(), right.end());
    return both;
  }
  if (operation == "*" && (left.is_string() || left.is_array()))
    return repeated(left, integer_of(right), fuel);
  const double ours = as_number(number_of(left)).value_or(0);
  const double theirs = as_number(number_of(right)).value_or(0);
  if (theirs == 0 && (operation[0] == '/' || operation == "%")) throw Error("division by zero");
  if (left.is_number_float() || right.is_number_float() || operation == "/") {
    return calculated_real(ours, operation, theirs);
  }
  return calculated_whole(integer_of(left), operation, integer_of(right));
}

std::string str(const Json& value) {
  if (value.is_string()) return string_of(value);
  Printer printer;
  printer.print(value);
  return std::move(printer.text);
}

std::string tojson(const Json& value, std::optional<size_t> indent, Fuel& fuel) {
  Printer printer{true, indent, &fuel};
  printer.print(value);
  return std::move(printer.text);
}

}  // namespace trodden::query::python
