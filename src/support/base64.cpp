#include "trodden/support/base64.hpp"

// The module is one translation unit, and digest.cpp needs this before the first OpenSSL header.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/evp.h>

#include "trodden/support/error.hpp"

namespace trodden {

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

}  // namespace trodden
