// What the tests of the graph readers compare: a function as aten text, or the message that refused it.
#pragma once

#include <gmock/gmock.h>

#include "graph/aten_text.h"

namespace torchport {

/// The body of the function `name` in the model that `read` gives, with `; ` between its lines and no indentation.
inline std::string body_or_refusal(const std::function<Model()>& read, const std::string& name) {
  try {
    const std::string text = to_text(read().functions.at(name));
    std::string body;
    for (size_t end = text.find('\n'); end + 1 < text.size();) {
      const size_t start = text.find_first_not_of(' ', end + 1);
      end = text.find('\n', start);
      body += (body.empty() ? "" : "; ") + text.substr(start, end - start);
    }
    return body;
  } catch (const Error& error) {
    return error.what();
  }
}

inline Buffer buffer_of(std::string_view text) { return Buffer::owning({text.begin(), text.end()}); }

}  // namespace torchport
