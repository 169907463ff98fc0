#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "trodden/check/result.hpp"

namespace trodden::report {

/// What the history knows of a run besides its result. No text here is escaped.
struct RunNotes {
  struct Annotation {
    std::optional<size_t> step;  ///< An index into the run's steps; absent for the run as a whole.
    std::string text;
  };

  std::vector<std::pair<std::string, std::string>> facts;  ///< Such as {"model", "gpt-4o"}.
  std::vector<Annotation> annotations;
};

/// One self-contained HTML page with the input, every step and the answer of the run.
std::string render_run_page(const check::RunResult& result, const RunNotes& notes);

}  // namespace trodden::report
