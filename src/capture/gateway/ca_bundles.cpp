#include "capture/gateway/ca_bundles.hpp"

#include <fmt/format.h>

#include "trodden/net/client.hpp"

namespace trodden::capture {

Environment CaBundles::variables(const Environment& environment, const fs::path& agent_folder) {
  const auto named_or = [&](std::initializer_list<const char*> names, const fs::path& otherwise) {
    const std::string value = first_value(environment, names);
    return extended(value.empty() ? otherwise : agent_folder / value);
  };
  const fs::path usual = net::system_certificate_file();
  return {{"AWS_CA_BUNDLE", named_or({"AWS_CA_BUNDLE", "REQUESTS_CA_BUNDLE"}, usual)},
          {"SSL_CERT_FILE", named_or({"SSL_CERT_FILE"}, usual)},
          {"NODE_EXTRA_CA_CERTS", named_or({"NODE_EXTRA_CA_CERTS"}, {})}};
}

std::string CaBundles::extended(const fs::path& original) {
  if (!by_original_.contains(original)) {
    const fs::path file = folder_.path() / fmt::format("{}.pem", by_original_.size());
    const std::string trusted = original.empty() ? "" : read_file_if_present(original).value_or("");
    write_file_atomically(file, trusted + "\n" + certificate_);
    by_original_[original] = file;
  }
  return by_original_[original].string();
}

}  // namespace trodden::capture
