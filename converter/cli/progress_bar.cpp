#include "converter/cli/progress_bar.h"

#include <fmt/format.h>
#include <unistd.h>

namespace torchport::cli {

ProgressBar::ProgressBar() : is_terminal_(isatty(STDERR_FILENO) == 1) {}

void ProgressBar::show(double share, std::string_view caption) {
  constexpr int kWidth = 40;
  if (is_terminal_)
    draw(fmt::format("[{:{}}] {}", std::string(static_cast<size_t>(share * kWidth), '#'), kWidth, caption));
}

void ProgressBar::draw(const std::string& line) {
  if (line != shown_) std::fputs(("\r\33[K" + line).c_str(), stderr);
  shown_ = line;
}

}  // namespace torchport::cli
