#pragma once

#include <string>

#include "net/connection.hpp"

namespace trodden::net {

/// A new certificate that is good for 127.0.0.1 alone. Its key never leaves the context.
struct LoopbackCertificate {
  TlsContext context;
  std::string pem;
};

LoopbackCertificate new_loopback_certificate();

}  // namespace trodden::net
