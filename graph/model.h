// All that a reader found in a file, in terms that no longer depend on its format.
#pragma once

#include <map>

#include "graph/aten.h"

namespace torchport {

struct Model {
  /// A file that the user saved beside the model, as for class names or configuration.
  struct Extra {
    std::string name;
    std::shared_ptr<const Storage> content;
  };

  /// A file of TorchScript that the model was read from.
  struct Code {
    std::string name;
    std::string_view text;
    const SourceMap* map;  // Its positions are offsets in `text`.
  };

  /// A file in the archive.
  struct Entry {
    std::string name;
    uint64_t size;
    uint64_t compressed_size;
    bool is_compressed;
    std::shared_ptr<const Storage> content;
  };

  std::string format;   // For people: "TorchScript archive".
  std::string version;  // Likewise: "file version 3".
  Heap heap;

  /// The module whose methods can be converted, or whatever a file without a graph holds.
  Datum root;
  std::map<std::string, aten::Class, std::less<>> classes;
  /// By qualified name. A method's is its class's, a dot, and its own.
  std::map<std::string, aten::Function, std::less<>> functions;
  /// TorchScript's file version, below which some operators meant something else. Unset for their current meaning.
  std::optional<int64_t> operator_version;

  std::vector<Code> code;
  std::vector<Extra> extras;
  std::vector<Entry> entries;
  /// Every Python global that the pickles name, and whether it is a constructor that we know to be harmless.
  std::map<std::string, bool> pickled_globals;
  /// Where storages were when they were saved, as `cuda:0`, if the file says. It makes no difference to a conversion.
  std::map<const Storage*, std::string> devices;

  bool has_graph() const { return !functions.empty(); }
  const aten::Function* find_method(std::string_view class_name, std::string_view name) const;
  /// The names of the root's methods.
  std::vector<std::string_view> methods() const;
};

}  // namespace torchport
