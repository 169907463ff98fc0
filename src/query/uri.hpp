#pragma once

#include <string>
#include <string_view>

namespace trodden::query {

struct Uri {
  std::string document;
  std::string fragment;  ///< Percent-decoded.
};

/// RFC 3986 reference resolution. `base` has a scheme and no fragment.
Uri resolve_uri(std::string_view base, std::string_view reference);

}  // namespace trodden::query
