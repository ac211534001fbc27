#include "converter/word_lists.h"

#include <algorithm>
#include <cwchar>
#include <locale>

#include "converter/spelling.h"
#include "lowering/ir/passes/words.h"
#include "readers/mapped_file.h"

namespace torchport {
namespace {

struct WordList {
  std::string port;  // The input or output that it is for.
  std::string file;
};

std::vector<WordList> parse_lists(const std::vector<std::string>& texts, std::string_view example) {
  std::vector<WordList> lists;
  for (const std::string& text : texts) {
    const auto [port, file] = parse_assignment(text, example);
    if (file.empty()) throw UsageError(Error("`{}` names no file", text).help("write it as in `{}`", example));
    if (std::ranges::count(lists, port, &WordList::port) > 0) throw UsageError(Error("`{}` is given two files", port));
    lists.push_back({port, file});
  }
  return lists;
}

std::vector<WordList> vocabularies(const ConvertOptions& options) {
  return parse_lists(options.vocabularies, "--vocab tokens=vocab.txt");
}
std::vector<WordList> labels(const ConvertOptions& options) {
  return parse_lists(options.labels, "--labels output=labels.txt");
}

// A zero byte is valid UTF-8, but it means that the file is UTF-16 or no text at all.
bool is_utf8(std::string_view line) {
  const auto& decoder = std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
  const std::u8string bytes(line.begin(), line.end());
  std::mbstate_t state{};
  return decoder.length(state, bytes.data(), bytes.data() + bytes.size(), bytes.size()) == std::ssize(bytes) &&
         line.find('\0') == std::string_view::npos;
}

std::vector<std::string> read_entries(const std::string& path) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  const Buffer file = map_file(path);
  std::string_view text = as_text(file.bytes);
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  require(!text.empty(), "`{}` is empty", path);
  std::vector<std::string> entries;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (!is_utf8(line))
      throw Error("line {} of `{}` is not UTF-8 text", entries.size() + 1, path).help("save the file as UTF-8");
    entries.emplace_back(line);
  }
  // Read as one entry, it would make a model to which every word is unknown.
  if (entries.size() == 1 && entries[0].find('\r') != std::string::npos)
    throw Error("the lines of `{}` end in CR alone", path).help("save the file with LF or CRLF");
  return entries;
}

}  // namespace

std::vector<std::filesystem::path> word_list_files(const ConvertOptions& options) {
  std::vector<std::filesystem::path> files;
  for (const auto& lists : {vocabularies(options), labels(options)})
    for (const WordList& list : lists) files.emplace_back(list.file);
  return files;
}

void add_word_lists(Lowered& lowered, const ConvertOptions& options) {
  ir::Graph& graph = lowered.graph;
  for (const auto& [input, file] : vocabularies(options)) ir::take_words(graph, input, read_entries(file));
  // State stays last.
  for (const auto& [output, file] : labels(options))
    ir::give_labels(graph, output, read_entries(file), graph.output_names.size() - lowered.state.size());
}

}  // namespace torchport
