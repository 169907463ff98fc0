#pragma once

#include <openssl/ssl.h>

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "net/url.hpp"
#include "trodden/support/error.hpp"
#include "trodden/support/files.hpp"

namespace trodden::net {

/// A failure that another attempt might not meet.
class ConnectionLost : public Error {
 public:
  using Error::Error;
};

/// How long to wait. An interrupt always ends the wait.
struct Patience {
  std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max();
  int cancel_descriptor = -1;

  /// Whether `descriptor` became ready before the deadline. Throws Error once cancelled or interrupted.
  bool wait_for(int descriptor, short events) const;
};

using TlsContext = std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)>;
TlsContext verifying_tls_context(const ClientSettings& settings);

/// These sockets do not block, do not delay small writes, and are closed on exec.
Descriptor prepared_socket(int fd);
Descriptor new_socket(int family);
Descriptor accept_socket(int listener);
bool is_readable(int descriptor);

/// A TCP connection, with or without TLS.
class Connection {
 public:
  /// `peer` names the other end in errors.
  Connection(Descriptor socket, std::string peer);
  static Connection to(const Url& url, const Patience& limits);

  void start_tls(SSL_CTX& context, const Url& url);
  void accept_tls_if_offered(SSL_CTX& context);
  void write(std::string_view bytes);
  /// Adds to `unread`. False once the other end has closed.
  bool read_more();

  int descriptor() const { return socket_.get(); }
  const std::string& peer() const { return peer_; }

  Patience patience;
  std::string unread;

 private:
  void wrap_in_tls(SSL_CTX& context);
  void await(short events) const;
  void send_plain(std::string_view bytes);
  size_t receive_plain(char* buffer, size_t size);
  /// Moves bytes for an OpenSSL call until it is done. Returns its result, or 0 at the connection's end.
  int drive_tls(const std::function<int()>& call);
  Error tls_failure() const;

  Descriptor socket_;
  std::string peer_;
  std::unique_ptr<SSL, void (*)(SSL*)> tls_{nullptr, SSL_free};
};

}  // namespace trodden::net
