#include "trodden/net/message.hpp"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <memory>

#include "trodden/support/error.hpp"
#include "trodden/support/text.hpp"

namespace trodden::net {
namespace {

std::string inflated(std::string& compressed) {
  constexpr int gzip_or_zlib = MAX_WBITS + 32;
  z_stream stream{};
  if (inflateInit2(&stream, gzip_or_zlib) != Z_OK) throw Error("cannot start to decompress a body");
  const std::unique_ptr<z_stream, int (*)(z_stream*)> cleanup(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<Bytef*>(compressed.data());
  stream.avail_in = static_cast<uInt>(compressed.size());

  std::string plain;
  std::array<char, 16384> block{};
  for (int status = Z_OK; status != Z_STREAM_END || stream.avail_in > 0;) {
    if (status == Z_STREAM_END) inflateReset(&stream);  // gzip members may follow one another
    stream.next_out = reinterpret_cast<Bytef*>(block.data());
    stream.avail_out = block.size();
    status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) throw Error("a compressed body is damaged");
    plain.append(block.data(), block.size() - stream.avail_out);
    if (plain.size() > max_body_bytes) {
      throw Error(fmt::format("a body is over the limit of {} MiB", max_body_bytes >> 20));
    }
  }
  return plain;
}

}  // namespace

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

std::string decoded_body(const Headers& headers, std::string body) {
  const std::string encoding = ascii_lower(header_value(headers, "content-encoding"));
  if (encoding.empty() || encoding == "identity" || body.empty()) return body;
  if (encoding == "gzip" || encoding == "deflate") return inflated(body);
  throw Error(fmt::format("a body has the Content-Encoding '{}'", encoding), "Use gzip, or no compression.");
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
