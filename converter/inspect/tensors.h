// A model's tensors: how much room they take, and what values they hold.
#pragma once

#include "converter/inspect/inspect.h"
#include "graph/weights.h"

namespace torchport {

/// Sums by name.
class Tally {
 public:
  void add(const std::string& name, uint64_t count, uint64_t bytes);
  std::vector<Inspection::Total> largest_first() const;

 private:
  std::map<std::string, Inspection::Total> totals_;
};

class TensorList {
 public:
  void add(std::string name, const TensorData* tensor);
  /// The tensor's first row that has not been claimed yet, or else a new one under `name`.
  int claim(const std::string& name, const TensorData* tensor, bool is_parameter);

  /// Sets the inspection's tensors and their totals, without reading them.
  void describe(const Model& model, Inspection& out) const;
  /// Reads the values of what `describe` gave. It carries on past damaged tensors, and then refuses for those.
  void measure(std::vector<Inspection::Tensor>& tensors) const;

 private:
  struct Row {
    std::string name;
    const TensorData* data;
    bool is_parameter = false;
  };

  std::vector<Row> rows_;
  std::multimap<const TensorData*, int> unclaimed_;
};

}  // namespace torchport
