#include "converter/inspect/sources.h"

#include <set>

namespace torchport {
namespace {

constexpr size_t kLongestLine = 500;

using Positions = std::map<const SourceMap*, std::set<uint32_t>>;

void collect_positions(const aten::Block& block, Positions& positions) {
  for (const aten::Node& node : block.nodes) {
    if (node.op != "prim::GetAttr") positions[node.location.map].insert(node.location.position);
    for (const aten::Block& inner : node.blocks) collect_positions(inner, positions);
  }
}

// A call's position is its bracket, but its piece starts with the name before that.
size_t name_before(std::string_view text, size_t position) {
  const auto is_in_name = [](unsigned char letter) { return std::isalnum(letter) || letter == '_' || letter == '.'; };
  while (position > 0 && is_in_name(text[position - 1])) --position;
  return position;
}

Inspection::Code split(const Model::Code& code, const std::set<uint32_t>& positions, Sources& sources) {
  std::map<size_t, int> starts = {{code.text.size(), kNowhere}};
  for (const uint32_t position : positions) {
    const int source = position < code.text.size() ? sources.find({code.map, position}) : kNowhere;
    // Where nothing is recorded, a location is the code itself.
    if (source != kNowhere && sources.lines[source].file != code.name)
      starts[name_before(code.text, position)] = source;
  }
  Inspection::Code file{.name = code.name};
  size_t done = 0;
  int source = kNowhere;
  for (const auto& [start, next_source] : starts) {
    const std::string_view text = code.text.substr(done, start - done);
    const size_t length = source == kNowhere ? 0 : std::min(text.find('\n'), text.size());
    if (length > 0) file.pieces.push_back({std::string(text.substr(0, length)), source});
    if (length < text.size()) file.pieces.push_back({std::string(text.substr(length))});
    done = start;
    source = next_source;
  }
  return file;
}

}  // namespace

int Sources::find(const Location& location) {
  if (detail_ == Detail::kBrief) return kNowhere;
  const auto [found, is_new] = by_location_.try_emplace({location.map, location.position});
  if (is_new) found->second = intern(location.source());
  return found->second;
}

int Sources::intern(SourceLine line) {
  if (line.file.empty()) return kNowhere;
  line.file = line.file.substr(0, kLongestLine);
  line.text = line.text.substr(0, kLongestLine);
  const auto [found, is_new] = by_place_.try_emplace({line.file, line.line, line.column, line.length}, lines.size());
  if (is_new) lines.push_back(std::move(line));
  return found->second;
}

std::vector<Inspection::Code> split_code(const Model& model, Sources& sources) {
  Positions positions;
  for (const auto& [name, function] : model.functions) collect_positions(function.body, positions);
  std::vector<Inspection::Code> files;
  for (const Model::Code& code : model.code) files.push_back(split(code, positions[code.map], sources));
  return files;
}

}  // namespace torchport
