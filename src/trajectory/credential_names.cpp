#include "trajectory/credential_names.hpp"

#include <algorithm>
#include <bitset>

#include "trodden/support/characters.hpp"
#include "trodden/support/regex.hpp"

namespace trodden {
namespace {

constexpr size_t shortest_secret = 8;
constexpr size_t longest_credential_name = 64;

bool ends_with_one_of(std::string_view name, const WordSet& endings) {
  return std::ranges::any_of(endings, [name](std::string_view ending) { return name.ends_with(ending); });
}

bool is_secret_part(std::string_view part) {
  return credential_words().variable_part.contains(part) ||
         ends_with_one_of(part, credential_words().variable_ending);
}

bool names_secret_variable(const std::vector<std::string_view>& parts) {
  if ((parts.size() == 1 && parts[0] == "pwd") || credential_words().pointer.contains(parts.back()))
    return false;
  return parts.back() == "auth" || std::ranges::any_of(parts, is_secret_part);
}

bool has_file_extension(std::string_view value) {
  static const Regex extension(R"(\w\.[a-z][a-z0-9]{1,6}$)");
  return extension.found_in(value);
}

/// Strict, since a key in base64 may also hold slashes and begin with one.
bool is_file_path(std::string_view value) {
  if (!contains(value, "/") || contains(value, "://")) return false;
  return has_file_extension(value) || (is_one_of(value.front(), "/.~") && !looks_generated(value));
}

/// Such as ${DB_PASSWORD}, {{ token }}, <your key> or ****.
bool is_placeholder(std::string_view value) {
  static const Regex placeholder(R"((?s)^(?:\$?\{.*\}|<.*>|\$\(.*|\$[A-Z_]+|%\(?\w*\)?[s%]|[*.]*)$)");
  return credential_words().not_a_value.contains(ascii_lower(value)) || placeholder.found_in(value);
}

/// Every member of every event is asked about, and its last two letters rule out nearly all.
bool may_end_like_credential(std::string_view name) {
  const auto index_of = [](char first, char second) { return (first & 31) * 32 + (second & 31); };
  static const std::bitset<1024> endings = [&] {
    const CredentialWords& words = credential_words();
    std::bitset<1024> found;
    for (const WordSet* list : {&words.password_ending, &words.credential_ending, &words.ambiguous_name,
                                &words.ambiguous_parameter, &words.authorization_name, &words.cookie_name}) {
      for (const std::string_view word : *list) found.set(index_of(word[word.size() - 2], word.back()));
    }
    return found;
  }();
  while (name.size() > 2 && !is_letter(name.back())) name.remove_suffix(1);
  return endings[index_of(name[name.size() - 2], name.back())];
}

}  // namespace

const CredentialWords& credential_words() {
  static const CredentialWords known = [] {
    const WordLists lists(
#include "trajectory/assets/credential_words.txt.inc"
    );
    return CredentialWords{lists.words("password_ending"),
                           lists.words("credential_ending"),
                           lists.words("ambiguous_name"),
                           lists.words("ambiguous_parameter"),
                           lists.words("authorization_name"),
                           lists.words("authorization_scheme"),
                           lists.words("cookie_name"),
                           lists.words("variable_ending"),
                           lists.words("variable_part"),
                           lists.words("pointer"),
                           lists.words("lookup"),
                           lists.words("default_password"),
                           lists.words("not_a_value"),
                           lists.words("number_label")};
  }();
  return known;
}

bool looks_generated(std::string_view text) {
  bool generated = false;
  for_each_run(text, is_alphanumeric, [&](std::string_view run) {
    int alternations = 0;
    for (size_t i = 1; i < run.size(); ++i) alternations += is_digit(run[i]) != is_digit(run[i - 1]) ? 1 : 0;
    generated = generated || run.size() >= 16 || (run.size() >= 8 && alternations >= 3);
  });
  return generated;
}

bool is_secret_variable(std::string_view name, std::string_view value) {
  if (value.size() < shortest_secret) return false;
  const CredentialWords& words = credential_words();
  const std::string lower = ascii_lower(name);
  const std::vector<std::string_view> parts = split(lower, '_');
  if (!names_secret_variable(parts) || words.default_password.contains(ascii_lower(value))) return false;
  if (ends_with_one_of(parts.back(), words.password_ending)) return true;
  if (is_file_path(value)) return false;

  const bool says_only_key = parts.back() == "key" && std::ranges::count_if(parts, is_secret_part) == 1 &&
                             !ends_with_one_of(replace_all(lower, "_", ""), words.credential_ending);
  if (!says_only_key || looks_generated(value)) return true;
  const bool is_lookup = parts.size() > 1 && words.lookup.contains(parts[parts.size() - 2]);
  return !is_lookup && !contains(value, "/") && !has_file_extension(value);
}

CredentialName::CredentialName(std::string_view name, bool is_query_parameter) {
  if (name.size() < 3 || name.size() > longest_credential_name) return;
  if (has_any(name, is_lower) && !may_end_like_credential(name)) return;
  std::string letters;
  for (const char c : name) {
    if (is_letter(c)) letters += static_cast<char>(c | ' ');
  }
  const CredentialWords& words = credential_words();
  if (ends_with_one_of(letters, words.password_ending)) {
    kind_ = Kind::password;
  } else if (ends_with_one_of(letters, words.credential_ending)) {
    kind_ = Kind::credential;
  } else if (words.authorization_name.contains(letters)) {
    kind_ = Kind::authorization;
  } else if (words.cookie_name.contains(letters)) {
    kind_ = Kind::cookie;
  } else if (words.ambiguous_name.contains(letters) ||
             (is_query_parameter && words.ambiguous_parameter.contains(letters))) {
    kind_ = Kind::ambiguous;
  } else if (!has_any(name, is_lower)) {
    // MAIL_TOKEN is written as an environment variable is, unlike the page_token of an API.
    const std::string lower = ascii_lower(name);
    const std::vector<std::string_view> parts = split(lower, '_');
    if (parts.size() == 1 || !names_secret_variable(parts) || words.lookup.contains(parts[parts.size() - 2]))
      return;
    kind_ = ends_with_one_of(parts.back(), words.variable_ending) || is_one_of(parts.back(), {"pass", "pwd"})
                ? Kind::variable
                : Kind::ambiguous;
  }
}

std::optional<TextSpan> CredentialName::credential_in(std::string_view value) const {
  if (kind_ == Kind::none || is_placeholder(trim(value))) return std::nullopt;
  const size_t space = value.find(' ');
  // An address on a blockchain is called a token too.
  const bool is_opaque =
      space == value.npos && !value.starts_with("0x") && !contains(value, "://") && looks_generated(value);
  bool is_credential = false;
  switch (kind_) {
    case Kind::password: is_credential = true; break;
    case Kind::credential: is_credential = !is_file_path(value); break;
    case Kind::variable: is_credential = value.size() >= shortest_secret && !is_file_path(value); break;
    case Kind::cookie: is_credential = is_opaque || contains(value, "="); break;
    case Kind::authorization:
      if (space != value.npos &&
          credential_words().authorization_scheme.contains(ascii_lower(value.substr(0, space)))) {
        // Digest and AWS list several parameters, with a comma and a space between them.
        size_t end = value.find(' ', space + 2);
        while (end != value.npos && value[end - 1] == ',') end = value.find(' ', end + 1);
        if (is_placeholder(value.substr(space + 1))) return std::nullopt;
        return TextSpan{space + 1, std::min(end, value.size())};
      }
      // A word such as "approved" is a decision.
      is_credential = is_opaque || (space == value.npos &&
                                    has_any(value, [](char c) { return !is_letter(c) && c != '_'; }));
      break;
    default: is_credential = is_opaque && !is_file_path(value);
  }
  return is_credential ? std::optional(TextSpan{0, value.size()}) : std::nullopt;
}

}  // namespace trodden
