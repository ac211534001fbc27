// A bar on the last line of a terminal. It shows nothing if standard error is something else.
#pragma once

#include <string>
#include <string_view>

namespace torchport::cli {

class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  void show(double share, std::string_view caption);
  /// Makes way for other text.
  void erase() { draw(""); }

 private:
  void draw(const std::string& line);

  bool is_terminal_;
  std::string shown_;
};

}  // namespace torchport::cli
