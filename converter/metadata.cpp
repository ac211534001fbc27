#include "converter/metadata.h"

#include <algorithm>
#include <set>

#include "converter/version.h"
#include "converter/wording.h"

namespace torchport {
namespace {

constexpr size_t kMostExtraBytes = 64'000'000;  // For all entries together.

}  // namespace

bool is_text(std::string text) {
  std::ranges::replace_if(text, [](char letter) { return '\t' <= letter && letter <= '\r'; }, ' ');
  return printable(text) == text;
}

void add_metadata(const Model& model, ir::Graph& graph) {
  graph.metadata.emplace_back("torchport.version", version());
  if (!graph.guards.empty()) graph.metadata.emplace_back("torchport.guards", join(graph.guards, "\n"));

  std::set<std::string> keys;
  size_t room = kMostExtraBytes;
  for (const auto& [name, content] : model.extras) {
    const auto leave_out = [&](std::string_view reason) {
      graph.remarks.push_back(fmt::format("the extra file `{}` is left out of the metadata: {}", name, reason));
    };
    if (content->size() > room) {
      leave_out(fmt::format("extra files may take {} in all", byte_size(kMostExtraBytes)));
      continue;
    }
    room -= content->size();
    const std::string text(as_text(content->load().bytes));
    const std::string key = printable(name);
    if (!is_text(text)) leave_out("it is not text");
    else if (key.starts_with("torchport.") || !keys.insert(key).second) leave_out("its name is taken");
    else graph.metadata.emplace_back(key, text);
  }
}

}  // namespace torchport
