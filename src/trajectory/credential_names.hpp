#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "trodden/support/text.hpp"
#include "trodden/support/word_lists.hpp"

namespace trodden {

/// The sections of assets/credential_words.txt.
struct CredentialWords {
  WordSet password_ending, credential_ending, ambiguous_name, ambiguous_parameter, authorization_name,
      authorization_scheme, cookie_name, variable_ending, variable_part, pointer, lookup, default_password,
      not_a_value, number_label;
};
const CredentialWords& credential_words();

/// Whether the text has a run of letters and digits that no person would choose.
bool looks_generated(std::string_view text);

/// Whether the variable's value is to be removed wherever it appears.
bool is_secret_variable(std::string_view name, std::string_view value);

/// The name of a member, header, parameter or assigned variable, and what it says of the value under it.
class CredentialName {
 public:
  explicit CredentialName(std::string_view name, bool is_query_parameter = false);

  /// Whether any value under it could be a credential.
  explicit operator bool() const { return kind_ != Kind::none; }
  /// A header's value has spaces in it.
  bool is_header() const { return kind_ == Kind::authorization || kind_ == Kind::cookie; }
  /// The part of the value to remove, if any.
  std::optional<TextSpan> credential_in(std::string_view value) const;

 private:
  enum class Kind { none, password, credential, variable, ambiguous, authorization, cookie };
  Kind kind_ = Kind::none;
};

}  // namespace trodden
