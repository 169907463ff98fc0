#include "trodden/net/client.hpp"
#include "trodden/support/base64.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>
#include <map>
#include <mutex>
#include <optional>

#include "net/connection.hpp"
#include "net/http1.hpp"
#include "net/url.hpp"
#include "trodden/net/compression.hpp"

namespace trodden::net {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr Seconds first_backoff{0.25};
constexpr Seconds longest_pause{60};
/// Firewalls and load balancers drop idle connections without telling either end.
constexpr std::chrono::seconds longest_idle{30};

void add_basic(Headers& headers, std::string_view name, const std::string& credentials) {
  if (!credentials.empty() && header_value(headers, name).empty()) {
    headers.emplace_back(name, "Basic " + base64_encoded(credentials));
  }
}

std::string request_text(const Request& request, const Url& url, const std::optional<Url>& proxy) {
  Headers headers = request.headers;
  headers.emplace(headers.begin(), "Host", url.authority);
  headers.emplace_back("Accept-Encoding", "identity");
  if (header_value(headers, "user-agent").empty())
    headers.emplace_back("User-Agent", "trodden/" TRODDEN_VERSION);
  if (!request.body.empty() || (request.method != "GET" && request.method != "HEAD")) {
    headers.emplace_back("Content-Length", std::to_string(request.body.size()));
  }
  add_basic(headers, "Authorization", url.credentials);
  std::string target = url.target;
  if (proxy && !url.secure) {
    target.insert(0, "http://" + url.authority);
    add_basic(headers, "Proxy-Authorization", proxy->credentials);
  }
  return head_text(fmt::format("{} {} HTTP/1.1", request.method, target), headers) + request.body;
}

void open_tunnel(Connection& connection, const Url& proxy, const Url& url) {
  Headers headers{{"Host", url.host_and_port()}};
  add_basic(headers, "Proxy-Authorization", proxy.credentials);
  connection.write(head_text(fmt::format("CONNECT {} HTTP/1.1", url.host_and_port()), headers));
  const Head head =
      MessageReader::create(connection, MessageReader::Expect::response_without_body)->read_head();
  if (head.status / 100 != 2) {
    throw Error(fmt::format("the proxy {} answered {} when asked for {}", proxy.host_and_port(), head.status,
                            url.host_and_port()),
                "Check HTTPS_PROXY, or add the host to NO_PROXY.");
  }
}

std::optional<Seconds> requested_pause(const Headers& headers) {
  const std::string text = header_value(headers, "retry-after");
  char* end = nullptr;
  const double seconds = std::strtod(text.c_str(), &end);
  if (!text.empty() && *end == '\0' && seconds >= 0) return Seconds(seconds);
  std::tm date{};
  if (::strptime(text.c_str(), "%a, %d %b %Y %H:%M:%S GMT", &date) == nullptr) return std::nullopt;
  return Seconds(std::difftime(::timegm(&date), std::time(nullptr)));
}

bool worth_retrying(int status) { return status == 408 || status == 429 || status >= 500; }

}  // namespace

ClientSettings ClientSettings::from(const Environment& environment) {
  return {first_value(environment, {"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"}),
          first_value(environment, {"http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"}),
          first_value(environment, {"no_proxy", "NO_PROXY"}), first_value(environment, {"SSL_CERT_FILE"}),
          first_value(environment, {"SSL_CERT_DIR"})};
}

// A static OpenSSL looks only where the system that built it kept its bundle.
std::string system_certificate_file() {
  for (const char* bundle : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                             "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (::access(bundle, R_OK) == 0) return bundle;
  }
  return "";
}

struct Client::State {
  struct Idle {
    Connection connection;
    Clock::time_point since;
  };

  std::optional<Connection> reuse(const std::string& origin) {
    const std::lock_guard lock(mutex);
    for (std::vector<Idle>& waiting = idle[origin]; !waiting.empty();) {
      Idle last = std::move(waiting.back());
      waiting.pop_back();
      if (Clock::now() - last.since < longest_idle && !is_readable(last.connection.descriptor())) {
        return std::move(last.connection);
      }
    }
    return std::nullopt;
  }

  void keep(const std::string& origin, Connection connection) {
    const std::lock_guard lock(mutex);
    idle[origin].push_back({std::move(connection), Clock::now()});
  }

  Connection connect(const Url& url, const std::optional<Url>& proxy, const Deadline& deadline) {
    Connection connection = Connection::to(proxy.value_or(url), deadline);
    if (!url.secure) return connection;
    if (proxy) open_tunnel(connection, *proxy, url);
    connection.start_tls(tls_context(), url);
    return connection;
  }

  std::optional<Url> proxy_of(const Url& url) const {
    const std::string proxy = proxy_for(url, settings);
    if (proxy.empty()) return std::nullopt;
    if (!proxy.starts_with("http://")) {
      throw Error("only an http:// proxy is supported",
                  "Set HTTPS_PROXY and HTTP_PROXY to one, since they outrank ALL_PROXY, or add the host to "
                  "NO_PROXY.");
    }
    return parse_url(proxy);
  }

  SSL_CTX& tls_context() {
    const std::lock_guard lock(mutex);
    if (!tls) tls = verifying_tls_context(settings);
    return *tls;
  }

  ClientSettings settings;
  std::mutex mutex;
  TlsContext tls{nullptr, SSL_CTX_free};
  std::map<std::string, std::vector<Idle>> idle;
};

struct ResponseStream::State {
  State(Client::State& owner, std::string server, Connection link)
      : client(owner), origin(std::move(server)), connection(std::move(link)) {}

  void exchange(std::string_view request, MessageReader::Expect expect) {
    try {
      connection.write(request);
    } catch (const ConnectionLost&) {
      // A server may refuse a large body, and say why, before it has read it.
      if (!is_readable(connection.descriptor())) throw;
    }
    while (head.status < 200) {
      reader = MessageReader::create(connection, expect);
      head = reader->read_head();
    }
  }

  std::string release_if_done(std::string piece) {
    if (reader->done() && std::exchange(head.keep_alive, false) && connection.unread.empty()) {
      client.keep(origin, std::move(connection));
    }
    return piece;
  }

  Client::State& client;
  std::string origin;
  Connection connection;
  std::unique_ptr<MessageReader> reader;
  Head head;
};

ResponseStream::ResponseStream(std::unique_ptr<State> state) : state_(std::move(state)) {}
ResponseStream::ResponseStream(ResponseStream&& other) noexcept = default;
ResponseStream& ResponseStream::operator=(ResponseStream&& other) noexcept = default;
ResponseStream::~ResponseStream() = default;

int ResponseStream::status() const { return state_->head.status; }
const Headers& ResponseStream::headers() const { return state_->head.headers; }
bool ResponseStream::done() const { return state_->reader->done(); }
std::string ResponseStream::read() { return state_->release_if_done(state_->reader->read_piece()); }
std::string ResponseStream::read_to_end() { return state_->release_if_done(state_->reader->read_body()); }

Client::Client(ClientSettings settings) : state_(std::make_unique<State>()) {
  state_->settings = std::move(settings);
}

Client::~Client() = default;

ResponseStream Client::open(const Request& request, std::chrono::milliseconds timeout,
                            int cancel_descriptor) {
  const Url url = parse_url(request.url);
  const std::optional<Url> proxy = state_->proxy_of(url);
  const std::string origin = (url.secure ? "https://" : "http://") + url.host_and_port();
  const std::string text = request_text(request, url, proxy);
  const Deadline deadline{Clock::now() + timeout, cancel_descriptor};
  const auto send_on = [&](Connection connection) {
    connection.deadline = deadline;
    auto response = std::make_unique<ResponseStream::State>(*state_, origin, std::move(connection));
    response->exchange(text, request.method == "HEAD" ? MessageReader::Expect::response_without_body
                                                      : MessageReader::Expect::response);
    return ResponseStream(std::move(response));
  };
  if (std::optional<Connection> kept = state_->reuse(origin)) {
    try {
      return send_on(std::move(*kept));
    } catch (const ConnectionLost&) {
      // The server may have closed it just as it was taken up again.
      if (Clock::now() >= deadline.time) throw;
    }
  }
  return send_on(state_->connect(url, proxy, deadline));
}

Response Client::fetch(const Request& request, const FetchOptions& options) {
  Seconds backoff = first_backoff;
  for (int retries_left = options.retries;; --retries_left) {
    Seconds pause = backoff;
    try {
      ResponseStream stream = open(request, options.timeout);
      Response response{stream.status(), stream.headers(),
                        decoded_body(stream.headers(), stream.read_to_end())};
      pause = requested_pause(response.headers).value_or(backoff);
      if (retries_left <= 0 || !worth_retrying(response.status) || pause > longest_pause) return response;
    } catch (const ConnectionLost&) {
      if (retries_left <= 0) throw;
    }
    const Deadline until{Clock::now() + std::chrono::ceil<std::chrono::milliseconds>(pause)};
    until.wait_for(-1, 0);
    backoff = std::min(backoff * 2, longest_pause);
  }
}

Response fetch(const Request& request, const FetchOptions& options) {
  return Client().fetch(request, options);
}

}  // namespace trodden::net
