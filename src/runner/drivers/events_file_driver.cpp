#include "trodden/runner/drivers/events_file_driver.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "runner/drivers/script_cases.hpp"
#include "runner/workspace/assert_commands.hpp"

namespace trodden::runner {
namespace {

void deliver_stored(const RunContext& context, ScriptCases& cases, AssertCommands commands,
                    const OnRun& on_run) {
  for (const std::unique_ptr<RunCollector>& run : cases.take_closed()) {
    Run finished = std::move(*run).finish();
    if (commands == AssertCommands::run)
      run_assert_commands(context, context.project.case_for(finished.key), nullptr, finished);
    on_run(std::move(finished));
  }
}

}  // namespace

void read_events_file(const fs::path& path, const project::Project& project, const Redactor& redactor,
                      const OnRun& on_run, AssertCommands commands) {
  const std::string name = display_path(path);
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0) throw errno_error("read " + name, "Check the path.");
  // To the end of its second, since a run's last timestamp may lie within that.
  const int64_t written_ms = std::min(int64_t{status.st_mtime} * 1000 + 999, now_ms());

  const capture::Options live;
  const RunContext context(project, redactor, live);
  ScriptCases cases(context);
  cases.expect_ends();
  std::optional<EventReader> reader;
  const auto at_this_line = [&]() -> ScriptCases& {
    cases.read_from({name, reader->line()}, written_ms);
    return cases;
  };
  constexpr auto source = EventReader::Source::events_file;
  reader.emplace(source, redactor,
                 EventReader::Handlers{
                     .event = [&](Json event,
                                  size_t bytes) { at_this_line().on_event(std::move(event), bytes, source); },
                     .log = [&](std::string_view text) { cases.on_log(text); },
                     .damage = [&](const Error& error) { at_this_line().on_damage(error); },
                     .logged_call = [&](Step call) { cases.on_logged_call(std::move(call)); }});

  std::array<char, 65536> buffer;
  while (const ssize_t size = ::read(file.get(), buffer.data(), buffer.size())) {
    if (size < 0) throw errno_error("read " + name);
    reader->feed({buffer.data(), static_cast<size_t>(size)});
    deliver_stored(context, cases, commands, on_run);
  }
  reader->finish();
  cases.read_from({name}, written_ms);
  cases.finish("");
  deliver_stored(context, cases, commands, on_run);
}

void read_events(std::vector<Json> events, const project::Project& project, const Redactor& redactor,
                 const OnRun& on_run) {
  const capture::Options live;
  const RunContext context(project, redactor, live);
  ScriptCases cases(context);
  cases.read_from({}, now_ms());
  for (Json& event : events) {
    cases.on_event(std::move(event), 0, EventReader::Source::events_file);
    deliver_stored(context, cases, AssertCommands::skip, on_run);
  }
  cases.finish("");
  deliver_stored(context, cases, AssertCommands::skip, on_run);
}

}  // namespace trodden::runner
