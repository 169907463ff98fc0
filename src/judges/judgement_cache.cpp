#include "judges/judgement_cache.hpp"

#include "trodden/support/digest.hpp"

namespace trodden::judges {

Json JudgementCache::reply_to(const Json& question, bool (*is_usable)(const Json&),
                              const std::function<Json()>& ask) {
  const std::string name = digest(to_text(question)) + ".json";
  std::unique_lock lock(mutex_);
  std::mutex& own_turn = turns_[name];
  lock.unlock();

  const std::lock_guard turn(own_turn);
  const std::optional<Json> stored = try_parse_json(read_file_if_present(folder_ / name).value_or(""));
  if (stored && is_usable(*stored)) return *stored;
  Json reply = ask();
  if (!read_file_if_present(folder_ / ".gitignore")) write_file_atomically(folder_ / ".gitignore", "*\n");
  write_file_atomically(folder_ / name, to_text(reply));
  return reply;
}

}  // namespace trodden::judges
