// Says what a model file is and holds, and whether it converts.
//
// An `Inspection` is plain data, laid out as its JSON is (docs/inspect.md). The terminal's text and the page are both
// made from it alone.
#pragma once

#include "converter/convert.h"

namespace torchport {

/// An index that points at nothing.
inline constexpr int kNowhere = -1;

struct Inspection {
  struct Verdict {
    std::string target;
    std::string command;  // For a shell. Empty if there are blockers.
    std::vector<Diagnostic> blockers;
  };

  /// The last three add up to the first, in an archive.
  struct Sizes {
    uint64_t file = 0;
    uint64_t stored = 0;
    uint64_t compressed = 0;
    uint64_t overhead = 0;
  };

  struct Total {
    std::string name;
    uint64_t count = 0;
    uint64_t bytes = 0;
  };

  struct Global {
    std::string name;
    bool is_known = false;
  };

  struct Values {
    double min = 0;  // Of the finite ones, as is the histogram.
    double max = 0;
    uint64_t nan = 0;
    uint64_t infinite = 0;
    std::vector<uint64_t> histogram;  // Empty if they were not read.
  };

  struct Tensor {
    std::string name;
    std::string dtype;
    std::vector<int64_t> shape;
    uint64_t bytes = 0;
    bool is_parameter = false;
    bool is_repeat = false;  // An earlier one is the same elements under another name.
    Values values;
  };

  /// A module, a container or a value.
  struct Item {
    std::string name;
    std::string text;
    int tensor = kNowhere;
    std::vector<Item> items;
  };

  struct Entry {
    std::string name;
    uint64_t size = 0;
    uint64_t compressed_size = 0;
  };

  struct Extra {
    std::string name;
    uint64_t size = 0;
    std::string text;
  };

  struct Piece {
    std::string text;
    int source = kNowhere;
  };
  struct Code {
    std::string name;
    std::vector<Piece> pieces;
  };

  struct Operand {
    std::string text;
    int node = kNowhere;  // An earlier one.
  };
  struct Node {
    std::string op;
    std::string name;   // Of an input or an output.
    std::string scope;  // As `encoder.(loop).cell`: its module's path, with the blocks that it is in.
    int source = kNowhere;
    std::vector<Operand> operands;
    std::vector<std::string> results;
  };

  std::string file;
  std::string format;
  std::string version;
  std::vector<Diagnostic> faults;  // Damage, which hides a part of the file.
  std::vector<std::string> methods;
  std::vector<Summary::Port> inputs;
  std::vector<Summary::Port> outputs;
  std::vector<Summary::Port> state;
  std::vector<std::string> guards;
  std::vector<Verdict> verdicts;
  std::vector<Total> operators;
  std::vector<Global> globals;

  Sizes sizes;
  uint64_t parameter_count = 0;
  std::vector<Total> dtypes;   // Counts of elements.
  std::vector<Total> devices;  // Counts of storages.
  std::vector<Tensor> tensors;
  Item tree;

  std::vector<Entry> entries;
  std::vector<Extra> extras;
  std::vector<Code> code;
  std::vector<Node> nodes;
  std::vector<SourceLine> sources;
};

/// A brief inspection reads no weights, so it has no `Values`. Nor has it `code` or `sources`.
enum class Detail : uint8_t { kBrief, kFull };

/// Of the options, it heeds `model`, `inputs`, `settings` and `method`. It refuses only a file of no known format.
Inspection inspect(const ConvertOptions& options, Detail detail = Detail::kFull);

/// About one screen of a terminal.
std::string to_text(const Inspection& inspection);
/// One HTML file that needs no other.
std::string to_page(const Inspection& inspection);

}  // namespace torchport
