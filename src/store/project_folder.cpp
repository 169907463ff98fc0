#include "store/project_folder.hpp"

#include "trodden/support/text.hpp"
#include "trodden/support/whole_phrases.hpp"

namespace trodden::store {
namespace {

constexpr std::string_view project_folder_mark = "<trodden:project>";

}  // namespace

FolderRewrite::FolderRewrite(const fs::path& project_root, bool marks)
    : folder_(project_root.has_relative_path() ? project_root.string() : ""), marks_(marks) {}

FolderRewrite FolderRewrite::to_mark(const fs::path& project_root) { return {project_root, true}; }

FolderRewrite FolderRewrite::from_mark(const fs::path& project_root) { return {project_root, false}; }

void FolderRewrite::apply(std::string& text) const {
  if (folder_.empty() || !contains(text, marks_ ? folder_ : project_folder_mark)) return;
  text = marks_ ? replace_whole(text, folder_, project_folder_mark)
                : replace_all(text, project_folder_mark, folder_);
}

void FolderRewrite::apply(Json& value) const {
  if (value.is_string()) apply(value.get_ref<std::string&>());
  if (!value.is_structured()) return;
  for (Json& inner : value) apply(inner);
}

Json FolderRewrite::applied_to(Json value) const {
  apply(value);
  return value;
}

Baseline FolderRewrite::applied_to(Baseline baseline) const {
  for (Variant& variant : baseline.variants) {
    for (Step& step : variant.trajectory.steps) {
      apply(step.args);
      if (step.result) apply(*step.result);
      if (step.error) apply(*step.error);
    }
    apply(variant.trajectory.answer);
    for (Json& answer : variant.other_answers) apply(answer);
  }
  for (auto& [tool, freed] : baseline.freed) {
    for (auto& [argument, patterns] : freed.like) {
      for (std::string& pattern : patterns) apply(pattern);
    }
  }
  return baseline;
}

}  // namespace trodden::store
