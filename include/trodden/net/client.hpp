#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace trodden::net {

using Headers = std::vector<std::pair<std::string, std::string>>;
/// Without regard to case; "" where absent.
std::string header_value(const Headers& headers, std::string_view name);

struct Request {
  std::string method = "GET";
  std::string url;
  Headers headers;
  std::string body;
};

struct Response {
  int status = 0;
  Headers headers;
  std::string body;
};

struct FetchOptions {
  std::chrono::milliseconds timeout{60'000};  ///< For each attempt.
  int retries = 2;                            ///< After a lost connection, 408, 429 or 5xx.
};

/// Verifies TLS, honours HTTPS_PROXY, NO_PROXY and Retry-After, and gives up on an interrupt.
/// Any status is a response; Error is thrown where there is none.
Response fetch(const Request& request, const FetchOptions& options = {});

}  // namespace trodden::net
