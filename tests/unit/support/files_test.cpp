#include "trodden/support/files.hpp"

#include "unit/catch.hpp"

using namespace trodden;

TEST_CASE("an atomic write leaves only its file") {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "a" / "b.txt";
  write_file_atomically(file, "old");
  write_file_atomically(file, "new");
  CHECK(read_file(file) == "new");
  CHECK(std::distance(fs::directory_iterator(file.parent_path()), fs::directory_iterator()) == 1);
  CHECK_FALSE(read_file_if_present(folder.path() / "absent"));
  CHECK(mentions(error_of([&] { read_file(file, 2); }), "limit"));
}

TEST_CASE("a text file loses its BOM, and must be UTF-8") {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "cases.jsonl";
  write_file_atomically(file, "\xEF\xBB\xBFone\n");
  CHECK(read_text_file(file) == "one\n");
  write_file_atomically(file, "one\ncaf\xE9\n");
  CHECK(mentions(error_of([&] { read_text_file(file); }), "cases.jsonl:2: this is not UTF-8"));
  // Cut short inside a character that begins as U+FFFD does.
  write_file_atomically(file, "one\xEF\xBF");
  CHECK(mentions(error_of([&] { read_text_file(file); }), "cases.jsonl:1: this is not UTF-8"));
}
