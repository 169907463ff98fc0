#include "trodden/trajectory/redactor.hpp"

#include "unit/catch.hpp"

using namespace trodden;

TEST_CASE("well-known key shapes are removed") {
  const Redactor redactor({}, {});
  const std::string body = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";
  const std::string key = GENERATE_REF(
      "sk-" + body, "sk-ant-api03-" + body, "ghp_" + body, "AIza" + body, "xoxb-12-" + body,
      "AKIA" + std::string(16, 'X'), "eyJ" + body + "." + body + "." + body, "sk-" + std::string(24, 'a'),
      "-----BEGIN RSA PRIVATE KEY-----\n" + body + "\n-----END RSA PRIVATE KEY-----");
  CHECK(redactor.redact("key=" + key + ".") == "key=[REDACTED].");
  CHECK(redactor.redact("line\\n" + key) == "line\\n[REDACTED]");
  CHECK(redactor.redact("Bearer " + body) == "Bearer [REDACTED]");
  CHECK(redactor.redact("postgres://app:hunter2@db:5432/x") == "postgres://app:[REDACTED]@db:5432/x");
}

TEST_CASE("what merely resembles a key stays") {
  const std::string text =
      GENERATE(as<std::string>(), "task-0123456789abcdefghij", "sk-learn-pipeline-tutorial-notes",
               "Bearer bonds are paid to whoever holds them", "https://example.com:8080/a@b",
               "cursor eyJwYWdlIjoyLCJzaXplIjo1MCwic29ydCI6ImlkIn0", "550e8400-e29b-41d4-a716-446655440000");
  CHECK(Redactor({}, {}).redact(text) == text);
}

TEST_CASE("the values of secret-named variables are removed") {
  const Redactor redactor({{{"SHOP_API_KEY", "first-value"},
                            {"PGPASSWORD", "quo\"ted-value"},
                            {"LONGER_TOKEN", "first-value-and-more"},
                            {"SHORT_KEY", "1234567"},
                            {"PWD", "/home/project"},
                            {"MONKEY", "capuchin-1"},
                            {"TOKEN_URL", "https://example.com/token"}}},
                          {});
  CHECK(redactor.redact("first-value-and-more, first-value") == "[REDACTED], [REDACTED]");
  CHECK(redactor.redact(R"({"p":"quo\"ted-value"})") == R"({"p":"[REDACTED]"})");
  const std::string harmless = "1234567 /home/project capuchin-1 https://example.com/token";
  CHECK(redactor.redact(harmless) == harmless);
}

TEST_CASE("patterns reach keys and long numbers, and no member is lost") {
  Json value = parse_json(R"({"4111111111111111": 1, "5500000000000004": [4111111111111111], "n": 49})");
  Redactor({}, {Regex(R"(\d{16})")}).redact_within(value);
  CHECK(to_text(value) ==
        to_text(parse_json(R"({"[REDACTED]": 1, "[REDACTED] 2": ["[REDACTED]"], "n": 49})")));
}
