#include "fuzz/targets.hpp"
#include "trodden/support/files.hpp"
#include "unit/catch.hpp"

using namespace trodden;

TEST_CASE("each file of the corpus is accepted, unless it is named refused-*") {
  for (const auto& entry : fuzz::targets()) {
    const fs::path folder = fs::path(TRODDEN_CORPUS) / entry.first;
    REQUIRE_FALSE(fs::is_empty(folder));
    for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
      const std::string refusal = error_of([&] { entry.second(read_file(file.path())); });
      INFO(file.path().string() << ": " << refusal);
      CHECK(refusal.empty() != file.path().filename().string().starts_with("refused-"));
    }
  }
}
