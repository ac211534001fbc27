#include "readers/nnapi/operations.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace torchport::nnapi {
namespace {

using aten::Operand;
using enum Layout;

/// An operation being translated. Its inputs go by position.
class Call {
 public:
  Call(const Blob::Operation& operation, Tensors& tensors) : inputs_(operation.inputs), tensors_(tensors) {}

  size_t size() const { return inputs_.size(); }
  const Blob::Operand& operand(size_t input) const { return tensors_.blob.operands[inputs_[input]]; }
  int64_t rank(size_t input) const { return std::ssize(operand(input).shape); }
  Operand tensor(size_t input) const { return tensors_.get(inputs_[input], layout); }
  Operand weight(size_t input, const Ints& order) const { return tensors_.get_permuted(inputs_[input], order); }
  Operand bias(size_t input) const { return tensors_.get(inputs_[input], kAsInBlob); }

  Ints integers(size_t input) const { return constant(input).integers(); }
  int64_t integer(size_t input) const { return constant(input).reshape({}).integers()[0]; }
  double real(size_t input) const { return constant(input).reshape({}).floats()[0]; }
  /// NNAPI gives a width and then a height, and aten takes them the other way round.
  Operand pair(size_t width) const { return list({integer(width + 1), integer(width)}); }

  /// Works in the layout that the first `count` inputs already have, if any of them is turned.
  void keep_layout(size_t count) {
    for (size_t input = 0; input < count; ++input)
      if (tensors_.layout_of(inputs_[input]) == kTurned) layout = kTurned;
  }
  /// Works in NCHW. The last input says whether the blob does too.
  void use_channels_first() { layout = integer(size() - 1) != 0 ? kAsInBlob : kTurned; }
  /// Where an axis of the blob's is in our layout.
  int64_t axis(int64_t in_blob) const {
    return layout == kTurned && -4 <= in_blob && in_blob < 4 ? kToChannelsLast[(in_blob + 4) % 4] : in_blob;
  }

  Operand add(std::string_view op, Operands operands) const { return tensors_.emitter.add(op, std::move(operands)); }
  Operand list(const Ints& numbers) const { return tensors_.list(numbers); }

  Layout layout = kAsInBlob;  // Of the tensors that it reads, and of its result.

 private:
  const TensorData& constant(size_t input) const {
    require(operand(input).value && !is_quantized(operand(input).dtype), "input {} is not a constant number", input);
    return *operand(input).value;
  }

  std::span<const uint32_t> inputs_;
  Tensors& tensors_;
};

enum Activation : uint8_t { kNoActivation, kRelu, kRelu1, kRelu6 };

Operand activated(const Call& call, Operand x, int64_t activation) {
  switch (activation) {
    case kNoActivation: return x;
    case kRelu: return call.add("aten::relu", {x});
    case kRelu1: return call.add("aten::hardtanh", {x, literal(-1.0), literal(1.0)});
    case kRelu6: return call.add("aten::hardtanh", {x, literal(0.0), literal(6.0)});
    default: refuse("{} is no activation", activation);
  }
}

/// The padding is left, right, top and bottom.
Operand padding(const Call& call, size_t left) {
  require(call.integer(left) == call.integer(left + 1) && call.integer(left + 2) == call.integer(left + 3),
          "uneven padding, which PyTorch never writes, is not supported");
  return call.list({call.integer(left + 2), call.integer(left)});
}

// Each of these takes the aten operator from its row of the table, if it has a use for one.

template <Activation kActivation>
Operand activation(Call& call, std::string_view /*op*/) {
  call.keep_layout(1);
  return activated(call, call.tensor(0), kActivation);
}

Operand unary(Call& call, std::string_view op) {
  call.keep_layout(1);
  return call.add(op, {call.tensor(0)});
}

Operand arithmetic(Call& call, std::string_view op) {
  call.keep_layout(2);
  return activated(call, call.add(op, {call.tensor(0), call.tensor(1)}), call.integer(2));
}

Operand prelu(Call& call, std::string_view /*op*/) {
  call.keep_layout(2);
  const Operand x = call.tensor(0);
  return call.add("aten::where",
                  {call.add("aten::gt", {x, literal(0.0)}), x, call.add("aten::mul", {x, call.tensor(1)})});
}

Operand convolve(Call& call, std::string_view op, const Ints& weight_order, const Operands& options) {
  call.use_channels_first();
  Operands operands{call.tensor(0), call.weight(1, weight_order), call.bias(2), call.pair(7), padding(call, 3)};
  operands.insert(operands.end(), options.begin(), options.end());
  return activated(call, call.add(op, std::move(operands)), call.integer(call.size() - 2));
}

// Weights are OHWI, or 1HWO for a depthwise convolution.
Operand convolution(Call& call, std::string_view op) { return convolve(call, op, {0, 3, 1, 2}, {}); }

Operand transposed_convolution(Call& call, std::string_view op) { return convolve(call, op, {3, 0, 1, 2}, {}); }

Operand depthwise_convolution(Call& call, std::string_view op) {
  require(call.rank(1) == 4 && call.integer(9) > 0, "the weight or the multiplier is corrupted");
  const int64_t groups = call.operand(1).shape[3] / call.integer(9);
  return convolve(call, op, {3, 0, 1, 2}, {call.list({1, 1}), literal(groups)});
}

Operand pool(Call& call, std::string_view op) {
  call.use_channels_first();
  Operands operands{call.tensor(0), call.pair(7), call.pair(5), padding(call, 1)};
  if (op == "aten::avg_pool2d") operands.push_back({Datum(false), "count_include_pad"});
  return activated(call, call.add(op, std::move(operands)), call.integer(9));
}

Operand resize(Call& call, std::string_view op) {
  call.use_channels_first();
  const Operand x = call.tensor(0);
  if (!is_floating(call.operand(1).dtype)) return call.add(op, {x, call.pair(1), literal(None())});
  const std::array scales{call.real(2), call.real(1)};
  if (scales[0] == std::floor(scales[0]) && scales[1] == std::floor(scales[1]))
    return call.add(op,
                    {x, literal(None()), call.add("prim::ListConstruct", {literal(scales[0]), literal(scales[1])})});
  // NNAPI uses a scale only to find the size, and then samples by the ratio of the sizes.
  Operands sizes;
  for (const int64_t axis : {2, 3}) {
    const Operand size = call.add("aten::size", {x, literal(axis)});
    sizes.push_back(call.add("aten::Int", {call.add("aten::mul", {size, literal(scales.at(axis - 2))})}));
  }
  return call.add(op, {x, call.add("prim::ListConstruct", std::move(sizes)), literal(None())});
}

Operand fully_connected(Call& call, std::string_view op) {
  require(call.rank(1) == 2, "the weight is not a matrix");
  Operand x = call.tensor(0);
  if (call.rank(0) != 2) x = call.add("aten::reshape", {x, call.list({-1, call.operand(1).shape[1]})});
  return activated(call, call.add(op, {x, call.tensor(1), call.bias(2)}), call.integer(3));
}

Operand concatenation(Call& call, std::string_view op) {
  require(call.size() > 1, "there is nothing to concatenate");
  const size_t count = call.size() - 1;
  call.keep_layout(count);
  Operands parts;
  for (size_t input = 0; input < count; ++input) parts.push_back(call.tensor(input));
  return call.add(op, {call.add("prim::ListConstruct", std::move(parts)), literal(call.axis(call.integer(count)))});
}

Operand mean(Call& call, std::string_view op) {
  const bool keeps_axes = call.integer(2) > 0;
  if (keeps_axes) call.keep_layout(1);
  Ints axes = call.integers(1);
  for (int64_t& axis : axes) axis = call.axis(axis);
  return call.add(op, {call.tensor(0), call.list(axes), literal(keeps_axes)});
}

Operand softmax(Call& call, std::string_view op) {
  call.keep_layout(1);
  Operand x = call.tensor(0);
  if (const double beta = call.real(1); beta != 1) x = call.add("aten::mul", {x, literal(beta)});
  return call.add(op, {x, literal(call.axis(call.integer(2)))});
}

Operand with_list(Call& call, std::string_view op) {
  return call.add(op, {call.tensor(0), call.list(call.integers(1))});
}

Operand with_axis(Call& call, std::string_view op) { return call.add(op, {call.tensor(0), literal(call.integer(1))}); }

/// Three masks have a bit for each axis: to ignore its begin, to ignore its end, and to take one position and drop it.
Operand strided_slice(Call& call, std::string_view op) {
  const std::array bounds{call.integers(1), call.integers(2), call.integers(3)};
  for (const Ints& bound : bounds) require(std::ssize(bound) == call.rank(0), "the bounds do not match the rank");
  Operand x = call.tensor(0);
  for (int64_t axis = call.rank(0) - 1; axis >= 0; --axis) {
    const auto is_masked = [&](size_t mask) { return (call.integer(mask) >> axis & 1) != 0; };
    const Operand begin = literal(is_masked(4) ? 0 : bounds[0][axis]);
    const Operand end = is_masked(5) ? literal(None()) : literal(bounds[1][axis]);
    x = is_masked(6) ? call.add("aten::select", {x, literal(axis), begin})
                     : call.add(op, {x, literal(axis), begin, end, literal(bounds[2][axis])});
  }
  return x;
}

struct Translation {
  int32_t code;
  std::string_view name;
  size_t input_count;  // 0 for any.
  Operand (*translate)(Call&, std::string_view op);
  std::string_view op;
};

constexpr auto kTranslations = std::to_array<Translation>({
    {0, "ADD", 3, arithmetic, "aten::add"},
    {1, "AVERAGE_POOL_2D", 11, pool, "aten::avg_pool2d"},
    {2, "CONCATENATION", 0, concatenation, "aten::cat"},
    {3, "CONV_2D", 11, convolution, "aten::conv2d"},
    {4, "DEPTHWISE_CONV_2D", 12, depthwise_convolution, "aten::conv2d"},
    {6, "DEQUANTIZE", 1, activation<kNoActivation>},
    {9, "FULLY_CONNECTED", 4, fully_connected, "aten::linear"},
    {14, "LOGISTIC", 1, unary, "aten::sigmoid"},
    {17, "MAX_POOL_2D", 11, pool, "aten::max_pool2d"},
    {18, "MUL", 3, arithmetic, "aten::mul"},
    {19, "RELU", 1, activation<kRelu>},
    {20, "RELU1", 1, activation<kRelu1>},
    {21, "RELU6", 1, activation<kRelu6>},
    {22, "RESHAPE", 2, with_list, "aten::reshape"},
    {25, "SOFTMAX", 3, softmax, "aten::softmax"},
    {28, "TANH", 1, unary, "aten::tanh"},
    {30, "DIV", 3, arithmetic, "aten::div"},
    {31, "MEAN", 3, mean, "aten::mean"},
    {35, "STRIDED_SLICE", 7, strided_slice, "aten::slice"},
    {36, "SUB", 3, arithmetic, "aten::sub"},
    {37, "TRANSPOSE", 2, with_list, "aten::permute"},
    {50, "EXPAND_DIMS", 2, with_axis, "aten::unsqueeze"},
    {64, "LOG_SOFTMAX", 3, softmax, "aten::log_softmax"},
    {71, "PRELU", 2, prelu},
    {72, "QUANTIZE", 1, activation<kNoActivation>},
    {91, "TRANSPOSE_CONV_2D", 11, transposed_convolution, "aten::conv_transpose2d"},
    {94, "RESIZE_NEAREST_NEIGHBOR", 4, resize, "aten::upsample_nearest2d"},
});

}  // namespace

void translate(const Blob::Operation& operation, Tensors& tensors) {
  const auto* row = std::ranges::find(kTranslations, operation.code, &Translation::code);
  require(row != kTranslations.end(), "NNAPI operation {} is not supported", operation.code);
  try {
    require((row->input_count == 0 || row->input_count == operation.inputs.size()) && operation.outputs.size() == 1,
            "the form with {} inputs and {} outputs is not supported", operation.inputs.size(),
            operation.outputs.size());
    Call call(operation, tensors);
    const Operand result = row->translate(call, row->op);
    const uint32_t output = operation.outputs[0];
    tensors.set(output, tensors.dequantize(output, tensors.quantize(output, result)), call.layout);
  } catch (Error& error) {
    throw error.note("in the NNAPI operation {}", row->name);
  }
}

}  // namespace torchport::nnapi
