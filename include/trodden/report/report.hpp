#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "trodden/check/result.hpp"

namespace trodden::report {

enum class Format { table, json, markdown, junit, html };
std::optional<Format> format_named(std::string_view name);

enum class Detail {
  brief,    ///< `run`: what changed, shortened to stay readable with hundreds of cases.
  full,     ///< `diff`: every change, uncut.
  verbose,  ///< Also passing cases, every step and the agent's logs.
};

struct Style {
  Detail detail = Detail::brief;
  bool colour = false;
  int width = 100;
  std::string project_words;  ///< How the command line named the project: " --config other.yaml"
  std::string agent_words;    ///< And the agent: " --capture openai -- python agent.py"
};

std::string render(const check::Report& report, Format format, const Style& style = {});

}  // namespace trodden::report
