#include "trodden/net/message.hpp"

#include <fmt/format.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "trodden/support/error.hpp"
#include "trodden/support/text.hpp"

namespace trodden::net {

std::string header_value(const Headers& headers, std::string_view name) {
  for (const auto& [key, value] : headers) {
    if (ascii_lower(key) == ascii_lower(name)) return value;
  }
  return "";
}

Headers end_to_end(const Headers& headers) {
  static constexpr auto hop_by_hop = std::to_array<std::string_view>(
      {"accept-encoding", "connection", "content-encoding", "content-length", "expect", "host", "keep-alive",
       "proxy-authorization", "proxy-connection", "te", "trailer", "transfer-encoding", "upgrade"});
  Headers kept = headers;
  std::erase_if(kept, [](const Headers::value_type& header) {
    return std::ranges::count(hop_by_hop, ascii_lower(header.first)) > 0;
  });
  return kept;
}

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = std::isalnum(byte) != 0 || contains("-._~", {&c, 1});
    encoded += plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

std::string base64_encoded(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                  reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size()));
  return text;
}

std::string base64_decoded(std::string_view text) {
  std::string bytes((text.size() + 3) / 4 * 3, '\0');
  const int size =
      EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                      reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size()));
  const int padding = static_cast<int>(text.ends_with("=")) + static_cast<int>(text.ends_with("=="));
  if (size < padding) throw Error("text that should be Base64 is not");
  bytes.resize(static_cast<size_t>(size - padding));
  return bytes;
}

}  // namespace trodden::net
