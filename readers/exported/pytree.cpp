#include "readers/exported/pytree.h"

#include "graph/error.h"

namespace torchport::exported {
namespace {

constexpr size_t kDeepest = 32;
constexpr size_t kLongestKey = 256;

std::vector<std::string> texts_of(const Json& list) {
  std::vector<std::string> texts;
  for (const Json& item : list.items()) texts.push_back(item.text().substr(0, kLongestKey));
  return texts;
}

// Each type of container has a context of its own kind, which is often JSON in a string again.
std::vector<std::string> key_names(const Json& context, const Json& named_tuples) {
  if (context.is_object()) return texts_of(context.find(context.find("fields").is_null() ? "dict_context" : "fields"));
  if (!context.spelling().starts_with('[')) return texts_of(named_tuples.find(context.spelling()).find("field_names"));
  const std::string text = context.text();
  const Json keys = Json::parse(text);
  const bool is_dataclass = !keys.items().empty() && keys.at(0).is_array();  // Its fields, then those that are None.
  return texts_of(is_dataclass ? keys.at(0) : keys);
}

void collect(const Json& tree, const Json& named_tuples, Path& path, std::vector<Path>& leaves) {
  if (tree.find("type").is_null()) return leaves.push_back(path);
  require(path.size() < kDeepest, "the program's arguments or results are nested more than {} deep", kDeepest);
  const std::vector<Json>& children = tree["children_spec"].items();
  const std::vector<std::string> names = key_names(tree.find("context"), named_tuples);
  for (size_t position = 0; position < children.size(); ++position) {
    path.push_back({position});
    if (names.size() == children.size()) path.back().name = names[position];
    collect(children[position], named_tuples, path, leaves);
    path.pop_back();
  }
}

}  // namespace

std::vector<Path> leaf_paths(const Json& spec, const Json& named_tuples) {
  if (!spec.spelling().starts_with('[')) return {};
  const std::string text = spec.text();
  Path path;
  std::vector<Path> leaves;
  collect(Json::parse(text).at(1), named_tuples, path, leaves);  // After the version of this format.
  return leaves;
}

}  // namespace torchport::exported
