#include "readers/nnapi/nnapi.h"

#include "readers/nnapi/operations.h"
#include "readers/saved_values.h"

namespace torchport::nnapi {
namespace {

/// A blob, and how its caller's tensors lie: always NCHW, so turned wherever the blob's are NHWC.
struct Program {
  Blob blob;
  std::vector<Layout> input_layouts;
  std::vector<Layout> output_layouts;

  const Blob::Operand& input(size_t index) const { return blob.operands[blob.inputs[index]]; }

  Ints input_shape(size_t index) const {
    const Ints& shape = input(index).shape;
    if (input_layouts[index] == Layout::kAsInBlob) return shape;
    require(shape.size() == 4, "the NNAPI model is corrupted: input {} should be an image", index);
    return {shape[0], shape[3], shape[1], shape[2]};
  }
};

const Datum& attribute(const Instance& module, std::string_view name) {
  const Datum* value = find_attribute(module, name);
  require(value != nullptr, "the NNAPI module lacks its `{}`", name);
  return *value;
}

std::vector<Layout> layouts(const Instance& module, std::string_view name, size_t count) {
  std::vector<Layout> found;
  for (const Datum& format : attribute(module, name).items(name, count))
    found.push_back(format.as<int64_t>(name) == 1 ? Layout::kTurned : Layout::kAsInBlob);
  return found;
}

Program program_of(const Instance& module) {
  const TensorData& words = *attribute(module, "ser_model").as<const TensorData*>("the NNAPI model");
  require(words.is_contiguous(), "the NNAPI model is corrupted: it is not contiguous");
  Program program{parse_blob(words.load(), attribute(module, "weights").items("the NNAPI weights"))};
  program.input_layouts = layouts(module, "inp_mem_fmts", program.blob.inputs.size());
  program.output_layouts = layouts(module, "out_mem_fmts", program.blob.outputs.size());
  return program;
}

/// The blob has its sizes baked in, as a global pool's kernel, so at any other it would quietly compute something else.
void guard_shape(const aten::Operand& input, const Ints& shape, Emitter& emitter) {
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] == 0) continue;
    const aten::Operand size = emitter.add("aten::size", {input, literal(axis)});
    aten::Node guard{.op = "prim::If", .operands = {emitter.add("aten::ne", {size, literal(shape[axis])})}};
    guard.blocks.push_back(emitter.block([&] {
      emitter.add("prim::RaiseException", {literal_text("the NNAPI model was converted for another size")});
      return Operands();
    }));
    guard.blocks.emplace_back();
    emitter.add(std::move(guard), 0);
  }
}

Operands run(const Program& program, const Operands& inputs, Emitter& emitter, Heap& heap) {
  const Blob& blob = program.blob;
  Tensors tensors(blob, emitter, heap);
  for (size_t i = 0; i < inputs.size(); ++i)
    tensors.set(blob.inputs[i], tensors.dequantize(blob.inputs[i], inputs[i]), program.input_layouts[i]);
  for (const Blob::Operation& operation : blob.operations) translate(operation, tensors);
  Operands outputs;
  for (size_t i = 0; i < blob.outputs.size(); ++i)
    outputs.push_back(tensors.quantize(blob.outputs[i], tensors.get(blob.outputs[i], program.output_layouts[i])));
  return outputs;
}

/// Gives the module a class of its own, since modules with different blobs may share one.
std::string_view give_class(Instance& module, Model& model) {
  module.class_name = model.heap.text(fmt::format("__torch__.nnapi{}.NnapiModule", model.classes.size()));
  model.classes[std::string(module.class_name)].kind = aten::Class::Kind::kModule;
  return module.class_name;
}

aten::Function& add_method(std::string_view class_name, std::string_view name, Model& model) {
  const std::string qualified = fmt::format("{}.{}", class_name, name);
  return model.functions[qualified] = {.name = qualified, .parameters = {{"self"}}};
}

/// For a module that other TorchScript calls, with a list of tensors.
void define_submodule(std::string_view class_name, const Program& program, Model& model) {
  aten::Function& init = add_method(class_name, "init", model);  // An older wrapper calls it on loading.
  Emitter(init).define([](const Operands&) { return literal(None()); });

  aten::Function& forward = add_method(class_name, "forward", model);
  forward.parameters.push_back({"args", {"List", {{"Tensor"}}}});
  Emitter emitter(forward);
  emitter.define([&](const Operands& parameters) {
    const Operands inputs =
        emitter.add({.op = "prim::Unpack", .operands = {parameters[1]}}, program.blob.inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) guard_shape(inputs[i], program.input_shape(i), emitter);
    return emitter.add("prim::ListConstruct", run(program, inputs, emitter, model.heap));
  });
}

TensorType input_type(const Program& program, size_t index, std::string_view name) {
  TensorType type{component_of(program.input(index).dtype)};
  for (const int64_t size : program.input_shape(index))
    type.shape.push_back(size != 0 ? Size(size) : Size::symbol(fmt::format("{}_size{}", name, type.rank())));
  return type;
}

/// For a model that is nothing but the blob. Its signature is known, and its quantized ends are plain integers.
void define_root(Instance& module, const Program& program, Model& model) {
  const Blob& blob = program.blob;
  model.root = &module;
  aten::Function& forward = add_method(give_class(module, model), "forward", model);
  for (size_t i = 0; i < blob.inputs.size(); ++i)
    forward.parameters.push_back({model.heap.text(fmt::format("arg_{}", i)), {"Tensor"}});
  Emitter emitter(forward);
  emitter.define([&](const Operands& parameters) {
    Operands inputs(parameters.begin() + 1, parameters.end());
    for (size_t i = 0; i < inputs.size(); ++i) {
      aten::Value& value = forward[std::get<aten::ValueId>(inputs[i].source)];
      value.recorded = input_type(program, i, value.name);
      if (const Blob::Operand& operand = program.input(i); is_quantized(operand.dtype))
        inputs[i] = emitter.add("aten::_make_per_tensor_quantized_tensor",
                                {inputs[i], literal(operand.scale), literal(operand.zero_point)});
    }
    Operands outputs = run(program, inputs, emitter, model.heap);
    for (size_t i = 0; i < outputs.size(); ++i)
      if (is_quantized(blob.operands[blob.outputs[i]].dtype)) outputs[i] = emitter.add("aten::int_repr", {outputs[i]});
    return outputs.size() == 1 ? outputs[0] : emitter.add("prim::TupleConstruct", std::move(outputs));
  });
}

bool is_nnapi_class(const Datum& value, std::string_view name) {
  const auto* object = value.get_if<Instance*>();
  return object != nullptr && (*object)->class_name.starts_with("__torch__.torch.backends._nnapi.") &&
         (*object)->class_name.ends_with(name);
}

}  // namespace

void translate_modules(Model& model) {
  // PyTorch's wrappers only pack tensors into a list and unpack the results.
  const bool is_whole_model = is_nnapi_class(model.root, "Wrapper") || is_nnapi_class(model.root, ".NnapiModule");
  Datum saved = model.root;
  visit_values(saved, [&](const Datum& value) {
    if (!is_nnapi_class(value, ".NnapiModule")) return;
    Instance& module = *std::get<Instance*>(value);
    if (is_whole_model) define_root(module, program_of(module), model);
    else define_submodule(give_class(module, model), program_of(module), model);
  });
}

bool is_bare_blob(const ModelFile& file) { return looks_like_blob(file.content.bytes); }

void read_bare_blob(const ModelFile& file, Model& model) {
  Program program{parse_blob(file.content, {})};
  program.input_layouts.resize(program.blob.inputs.size());
  program.output_layouts.resize(program.blob.outputs.size());
  define_root(*model.heap.make(Instance{.state = model.heap.make(Mapping())}), program, model);
}

}  // namespace torchport::nnapi
