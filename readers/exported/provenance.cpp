#include "readers/exported/provenance.h"

#include <algorithm>

#include "graph/scanner.h"
#include "readers/text.h"

namespace torchport::exported {
namespace {

using std::string_view;

// Removes the text up to the first `mark`, and the mark, and gives the former.
string_view take_until(string_view& text, string_view mark) {
  const string_view before = text.substr(0, text.find(mark));
  text.remove_prefix(std::min(before.size() + mark.size(), text.size()));
  return before;
}

bool is_internal(const SourceLine& frame) {
  return frame.file.empty() || frame.file.starts_with('<') || contains(frame.file, "packages/torch/") ||
         contains(frame.file, "packages\\torch\\");
}

// Turns the Python of early releases, `getattr(L['self'].features, '3')`, into `features.3`.
std::string path_in_python(string_view code) {
  std::vector<string_view> parts;
  take_until(code, "L['self']");
  while (!code.empty()) {
    const string_view word = Scanner(code.substr(0, code.find_first_of(" #"))).take_name().value_or("");
    if (!word.empty() && word != "_modules") parts.push_back(word);
    code.remove_prefix(std::max<size_t>(word.size(), 1));
  }
  return join(parts, ".");
}

}  // namespace

Location StackTraces::add(const Json& stack_trace) {
  traces_.push_back(stack_trace.spelling());
  return {this, static_cast<uint32_t>(traces_.size() - 1)};
}

// A frame is `File "net.py", line 41, in forward`, and then the line itself if Python could find it.
SourceLine StackTraces::find(uint32_t position) const {
  const std::string trace = Json::unescape(traces_[position]);
  string_view rest = trace;
  take_until(rest, "File \"");
  SourceLine best;
  while (!rest.empty()) {
    string_view text = take_until(rest, "File \"");
    SourceLine frame{.file = std::string(take_until(text, "\", line "))};
    frame.line = number_from<int>(take_until(text, ",")).value_or(0);
    take_until(text, "\n    ");
    frame.text = take_until(text, "\n");
    if (!is_internal(frame) || is_internal(best)) best = std::move(frame);
  }
  return best;
}

// The stack is `key,path,class;...`, or in 2.1 `key:(path,class);...`.
string_view module_path(const Json& stack, Heap& heap) {
  string_view last = stack.spelling().substr(stack.spelling().rfind(';') + 1);
  last = last.substr(0, last.rfind(','));
  if (contains(last, "L['self']")) return heap.text(path_in_python(last));
  take_until(last, ",");
  if (last == "_empty_nn_module_stack_from_metadata_hook") return "";
  return contains(last, "\\") ? heap.text(Json::unescape(last)) : last;
}

}  // namespace torchport::exported
