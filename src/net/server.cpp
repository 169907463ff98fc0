#include "trodden/net/server.hpp"

#include <fmt/format.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <list>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>

#include "net/certificate.hpp"
#include "net/connection.hpp"
#include "net/http1.hpp"
#include "trodden/support/text.hpp"

namespace trodden::net {
namespace {

class ConnectionResponder final : public Responder {
 public:
  ConnectionResponder(Connection& connection, const Head& request)
      : connection_(connection),
        chunked_(request.accepts_chunked),
        keep_alive_(request.keep_alive && request.accepts_chunked),
        with_body_(request.method != "HEAD") {}

  void send(const Response& response) override {
    Headers headers = response.headers;
    headers.emplace_back("Content-Length", std::to_string(response.body.size()));
    std::string text = head(response.status, std::move(headers));
    if (with_body_) text += response.body;
    put(text);
    ended_ = true;
  }

  void begin(int status, const Headers& given) override {
    Headers headers = given;
    if (chunked_) headers.emplace_back("Transfer-Encoding", "chunked");
    put(head(status, std::move(headers)));
  }

  void write(std::string_view piece) override {
    if (piece.empty() || !with_body_) return;
    chunked_ ? put(fmt::format("{:x}\r\n{}\r\n", piece.size(), piece)) : put(piece);
  }

  void end() override {
    if (chunked_ && with_body_) put("0\r\n\r\n");
    ended_ = true;
  }

  // Clients do not pipeline requests, so the socket becomes readable only when the client closes it.
  int cancel_descriptor() const override { return connection_.descriptor(); }
  bool client_left() const override { return lost_ || is_readable(connection_.descriptor()); }

  bool begun() const { return begun_; }
  bool reusable() const { return ended_ && keep_alive_ && !lost_; }

 private:
  std::string head(int status, Headers headers) {
    begun_ = true;
    if (!keep_alive_) headers.emplace_back("Connection", "close");
    return head_text(status_line(status), headers);
  }

  void put(std::string_view bytes) {
    try {
      if (!lost_) connection_.write(bytes);
    } catch (const Error&) {
      lost_ = true;
    }
  }

  Connection& connection_;
  bool chunked_;
  bool keep_alive_;
  bool with_body_;
  bool begun_ = false;
  bool ended_ = false;
  bool lost_ = false;
};

/// Whether the connection can take another request.
bool serve_request(Connection& connection, const Server::Handler& handler) {
  std::optional<ConnectionResponder> responder;
  try {
    const auto reader = MessageReader::create(connection, MessageReader::Expect::request);
    Head head = reader->read_head();
    responder.emplace(connection, head);
    if (ascii_lower(header_value(head.headers, "expect")) == "100-continue") {
      connection.write(head_text(status_line(100), {}));
    }
    handler({std::move(head.method), std::move(head.target), std::move(head.headers), reader->read_body()},
            *responder);
    return responder->reusable();
  } catch (const ConnectionLost&) {
    return false;
  } catch (const std::exception& failure) {
    if (!responder) responder.emplace(connection, Head());
    if (!responder->begun()) responder->send({400, {{"Content-Type", "text/plain"}}, failure.what()});
    return false;
  }
}

}  // namespace

struct Server::State {
  struct Session {
    std::optional<Connection> connection;  ///< Empty once it has ended.
    std::thread thread;
  };

  void accept_until_stopped() {
    try {
      while (Deadline{.cancel_descriptor = stop_watcher.get()}.wait_for(listener.get(), POLLIN)) {
        if (Descriptor socket = accept_socket(listener.get())) {
          start_session(std::move(socket));
        } else {
          // Out of descriptors, most likely: the client waits in the queue until one is free.
          Deadline{std::chrono::steady_clock::now() + std::chrono::milliseconds(10), stop_watcher.get()}
              .wait_for(-1, 0);
        }
      }
    } catch (const Error&) {
      listener.close();
    }
  }

  void start_session(Descriptor socket) {
    const std::lock_guard lock(mutex);
    sessions.remove_if([](Session& session) {
      if (!session.connection) session.thread.join();
      return !session.connection;
    });
    Session& session = sessions.emplace_back();
    session.connection.emplace(std::move(socket), "the client");
    try {
      session.thread =
          std::thread([this, &session, tls = certificate ? certificate->context.get() : nullptr] {
            serve(session, tls);
          });
    } catch (const std::system_error&) {
      sessions.pop_back();
    }
  }

  void serve(Session& session, SSL_CTX* tls) {
    try {
      if (tls != nullptr) session.connection->accept_tls_if_offered(*tls);
      while (serve_request(*session.connection, handler)) {
      }
    } catch (const Error&) {
      // A client that fails the handshake reports that itself.
    }
    const std::lock_guard lock(mutex);
    session.connection.reset();
  }

  void break_connections() {
    const std::lock_guard lock(mutex);
    for (const Session& session : sessions) {
      if (session.connection) ::shutdown(session.connection->descriptor(), SHUT_RDWR);
    }
  }

  Handler handler;
  Descriptor listener;
  int port = 0;
  Descriptor stop_signal;
  Descriptor stop_watcher;
  std::thread acceptor;
  std::mutex mutex;
  std::optional<LoopbackCertificate> certificate;
  std::list<Session> sessions;
};

Server::Server(Handler handler) : state_(std::make_unique<State>()) {
  state_->handler = std::move(handler);
  state_->listener = new_socket(AF_INET);
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const int listener = state_->listener.get();
  std::array<int, 2> ends{};
  if (listener < 0 || ::bind(listener, generic, size) != 0 || ::listen(listener, SOMAXCONN) != 0 ||
      ::getsockname(listener, generic, &size) != 0 ||
      ::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) {
    throw errno_error("listen on 127.0.0.1");
  }
  state_->port = ntohs(address.sin_port);
  state_->stop_signal = prepared_socket(ends[0]);
  state_->stop_watcher = prepared_socket(ends[1]);
  state_->acceptor = std::thread([state = state_.get()] { state->accept_until_stopped(); });
}

Server::~Server() {
  ::shutdown(state_->stop_signal.get(), SHUT_RDWR);
  state_->acceptor.join();
  state_->break_connections();
  for (State::Session& session : state_->sessions) session.thread.join();
}

int Server::port() const { return state_->port; }

std::string Server::enable_tls() {
  const std::lock_guard lock(state_->mutex);
  if (!state_->certificate) state_->certificate = new_loopback_certificate();
  return state_->certificate->pem;
}

}  // namespace trodden::net
