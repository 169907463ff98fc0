#include "cli/completions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "trodden/support/text.hpp"

namespace trodden::cli {
namespace {

struct Candidate {
  std::string word;
  std::string help;
};

/// The words that may follow "" (the program's name) and each group, such as "hook".
std::map<std::string, std::vector<Candidate>> next_words(const Commands& commands) {
  std::map<std::string, std::vector<Candidate>> next;
  for (const Command& command : commands) {
    const std::vector<std::string_view> words = split(command.name, ' ');
    const std::string first(words.front());
    if (words.size() == 1) {
      next[""].push_back({first, command.summary});
      continue;
    }
    if (!next.contains(first)) next[""].push_back({first, "The " + first + " commands"});
    next[first].push_back({std::string(words.back()), command.summary});
  }
  return next;
}

/// An alias completes as its command does.
Commands with_aliases(const Commands& commands) {
  Commands all = commands;
  for (const Command& command : commands) {
    if (command.alias.empty()) continue;
    all.push_back(command);
    all.back().name = command.alias;
  }
  return all;
}

std::string spaced(const std::vector<std::string>& words) { return fmt::to_string(fmt::join(words, " ")); }

bool takes_value(const Parameter& parameter) { return parameter.kind != Parameter::Kind::toggle; }

std::string bash_script(const Commands& commands) {
  std::string arms;
  for (const Command& command : commands) {
    std::vector<std::string> flags = {"--help"};
    std::string words;
    std::string values;
    for (const Parameter& parameter : command.parameters) {
      if (parameter.is_positional()) {
        words += spaced(parameter.choices);
        continue;
      }
      flags.push_back(parameter.name);
      if (!parameter.choices.empty()) {
        values += fmt::format("      [[ $previous == {} ]] && words={}\n", parameter.name,
                              shell_quote(spaced(parameter.choices)));
      }
    }
    arms += fmt::format("    '{} '*)\n      flags={} words={}\n{}      ;;\n", command.name,
                        shell_quote(spaced(flags)), shell_quote(words), values);
  }
  for (const auto& [group, candidates] : next_words(commands)) {
    std::vector<std::string> words;
    for (const Candidate& candidate : candidates) words.push_back(candidate.word);
    arms += fmt::format("    '{} ') words={} ;;\n", group, shell_quote(spaced(words)));
  }
  return fmt::format(R"(_trodden() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} flags=--help words=
  case "${{COMP_WORDS[*]:1:COMP_CWORD-1}} " in
    *' -- '*) return ;;
{}  esac
  [[ $current == -* ]] && words=$flags
  # shellcheck disable=SC2207
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}}
complete -o default -F _trodden trodden
)",
                     arms);
}

std::string zsh_specification(const Parameter& parameter) {
  const bool repeats = parameter.kind == Parameter::Kind::list || parameter.kind == Parameter::Kind::words;
  const std::string action = parameter.choices.empty() ? "_files" : "(" + spaced(parameter.choices) + ")";
  if (parameter.is_positional()) return fmt::format("{}:{}:{}", repeats ? "*" : "", parameter.name, action);
  std::string help = parameter.help;
  for (const std::string special : {"\\", "[", "]"}) help = replace_all(help, special, "\\" + special);
  const std::string value =
      takes_value(parameter) ? fmt::format(":{} :{}", parameter.value_name, action) : "";
  return fmt::format("{}{}[{}]{}", repeats ? "*" : "", parameter.name, help, value);
}

std::string zsh_script(const Commands& commands) {
  std::string arms;
  for (const Command& command : commands) {
    const size_t length = split(command.name, ' ').size();
    arms += fmt::format("  '{0} '*)\n    shift {1} words\n    (( CURRENT -= {1} ))\n    _arguments --help",
                        command.name, length);
    for (const Parameter& parameter : command.parameters) {
      arms += " \\\n      " + shell_quote(zsh_specification(parameter));
    }
    arms += "\n    ;;\n";
  }
  for (const auto& [group, candidates] : next_words(commands)) {
    arms += fmt::format("  '{} ')\n    next=(\n", group);
    for (const Candidate& candidate : candidates) {
      arms += fmt::format("      {}\n", shell_quote(candidate.word + ":" + candidate.help));
    }
    arms += "    )\n    _describe command next\n    ;;\n";
  }
  return fmt::format(R"(#compdef trodden
local -a next
case "${{words[2,CURRENT-1]}} " in
  *' -- '*) _files ;;
{}esac
)",
                     arms);
}

std::string fish_quote(std::string_view text) {
  return "'" + replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'") + "'";
}

std::string fish_script(const Commands& commands) {
  std::string script = R"(function __trodden_typed
    set -l typed (commandline -opc)
    set -e typed[1]
    not contains -- -- $typed; and string match -q -- $argv[1] "$typed "
end
)";
  for (const auto& [group, candidates] : next_words(commands)) {
    for (const Candidate& candidate : candidates) {
      script += fmt::format("complete -c trodden -n '__trodden_typed \"{} \"' -f -a {} -d {}\n", group,
                            candidate.word, fish_quote(candidate.help));
    }
  }
  for (const Command& command : commands) {
    for (const Parameter& parameter : command.parameters) {
      if (parameter.is_positional() && parameter.choices.empty()) continue;
      script += fmt::format("complete -c trodden -n '__trodden_typed \"{} *\"'", command.name);
      if (!parameter.is_positional())
        script += " -l " + parameter.name.substr(2) + (takes_value(parameter) ? " -r" : "");
      if (!parameter.choices.empty()) script += " -f -a " + fish_quote(spaced(parameter.choices));
      script += " -d " + fish_quote(parameter.help) + "\n";
    }
  }
  return script;
}

}  // namespace

std::string completion_script(std::string_view shell, const Commands& commands) {
  const Commands all = with_aliases(commands);
  if (shell == "bash") return bash_script(all);
  return shell == "zsh" ? zsh_script(all) : fish_script(all);
}

}  // namespace trodden::cli
