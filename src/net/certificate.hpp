#pragma once

#include <string>

#include "net/connection.hpp"

namespace trodden::net {

/// A new certificate that is good for 127.0.0.1 alone. Its key never leaves the context.
struct LoopbackIdentity {
  TlsContext context;
  std::string certificate;  ///< As PEM.
};

LoopbackIdentity new_loopback_identity();

}  // namespace trodden::net
