#include "writers/onnx/onnx_writer.h"

#include "lowering/ir/passes/legalize.h"
#include "lowering/ir/passes/stack_loop_results.h"
#include "writers/onnx/forms.h"
#include "writers/onnx/graph_proto.h"
#include "writers/protobuf.h"

namespace torchport {
namespace {

using ::onnx::GraphProto;
using ::onnx::ModelProto;
using ::onnx::TensorProto;

constexpr size_t kMostBytesKeptInside = 1024;  // Shape inference reads small tensors, and only from the model itself.
constexpr size_t kAlignment = 1 << 16;         // What Windows needs to map a file; a multiple of every page size.

int ir_version(int opset) { return opset >= 23 ? 11 : opset >= 21 ? 10 : opset >= 19 ? 9 : opset >= 15 ? 8 : 7; }

TensorProto described(const Weight& weight) {
  TensorProto tensor;
  tensor.set_name(weight.name);
  tensor.set_data_type(static_cast<int32_t>(onnx::data_type(weight.data.dtype)));
  tensor.mutable_dims()->Add(weight.data.shape.begin(), weight.data.shape.end());
  return tensor;
}

// An initializer, up to where its values start.
std::string inner_initializer(const Weight& weight) {
  const size_t size = weight.data.byte_count();
  const std::string start = described(weight).SerializeAsString() + field_start(TensorProto::kRawDataFieldNumber, size);
  return field_start(GraphProto::kInitializerFieldNumber, start.size() + size) + start;
}

std::string external_initializer(const Weight& weight, std::string_view file, size_t offset) {
  TensorProto tensor = described(weight);
  tensor.set_data_location(TensorProto::EXTERNAL);
  for (const auto& [key, value] : {std::pair{"location", std::string(file)},
                                   {"offset", std::to_string(offset)},
                                   {"length", std::to_string(weight.data.byte_count())}}) {
    auto& entry = *tensor.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  }
  return field_start(GraphProto::kInitializerFieldNumber, tensor.ByteSizeLong()) + tensor.SerializeAsString();
}

// Legalizes at the first opset that will do.
int fit_to_opset(ir::Graph& graph, const OnnxOptions& options) {
  const int first = options.opset.value_or(kDefaultOpset);
  require(kLowestOpset <= first && first <= kHighestOpset, "the opset must be from {} to {}", kLowestOpset,
          kHighestOpset);
  const std::vector<std::string> remarks = graph.remarks;
  std::optional<Error> at_first;
  for (int opset = first;; ++opset) {
    try {
      graph.remarks = remarks;
      ir::legalize(graph, onnx::all_forms(), opset, opset < kHighestOpset ? fmt::format("opset {}", opset) : "ONNX");
    } catch (const Error& error) {
      if (opset == kHighestOpset) throw;
      if (!at_first) at_first = error;
      continue;
    }
    if (options.opset && at_first) throw at_first->help("this model converts with `--opset {}`", opset);
    return opset;
  }
}

}  // namespace

OnnxModel prepare_onnx(ir::Graph& graph, const OnnxOptions& options) {
  ir::stack_loop_results(graph);
  const int opset = fit_to_opset(graph, options);
  onnx::SpelledGraph spelled = onnx::spell(graph);
  ModelProto header;
  header.set_ir_version(ir_version(opset));
  header.set_producer_name("torchport");
  header.set_producer_version(TORCHPORT_VERSION);
  header.add_opset_import()->set_version(opset);
  for (const std::string& domain : spelled.domains) {
    auto& import = *header.add_opset_import();
    import.set_domain(domain);
    import.set_version(domain == "ai.onnx.ml" ? 2 : 1);
  }
  for (const auto& [key, value] : graph.metadata) {
    auto& entry = *header.add_metadata_props();
    entry.set_key(key);
    entry.set_value(value);
  }
  return {opset, spelled.node_count, header.SerializeAsString(), spelled.graph.SerializeAsString(),
          std::move(spelled.weights)};
}

bool OnnxModel::needs_external_data() const {
  size_t size = header.size() + graph.size();
  for (const Weight& weight : weights) size += inner_initializer(weight).size() + weight.data.byte_count();
  return size > kMostMessageBytes;
}

void OnnxModel::write(const Sink& model, const Sink& external_data, std::string_view external_name) const {
  const bool is_split = needs_external_data();
  const auto is_external = [&](const Weight& weight) {
    return is_split && weight.data.byte_count() > kMostBytesKeptInside;
  };
  std::vector<std::string> initializers;
  size_t graph_size = graph.size();
  size_t offset = 0;
  for (const Weight& weight : weights) {
    if (is_external(weight)) {
      const std::string padding((kAlignment - offset % kAlignment) % kAlignment, '\0');
      external_data(as_bytes(padding));
      weight.data.stream(external_data);
      initializers.push_back(external_initializer(weight, external_name, offset + padding.size()));
      offset += padding.size() + weight.data.byte_count();
    } else {
      initializers.push_back(inner_initializer(weight));
      graph_size += weight.data.byte_count();
    }
    graph_size += initializers.back().size();
  }
  model(as_bytes(header + field_start(ModelProto::kGraphFieldNumber, graph_size)));
  model(as_bytes(graph));
  for (size_t i = 0; i < weights.size(); ++i) {
    model(as_bytes(initializers[i]));
    if (!is_external(weights[i])) weights[i].data.stream(model);
  }
}

}  // namespace torchport
