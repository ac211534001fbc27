// Attention, and the fused layers that PyTorch's transformers use in inference.
#include "lowering/ir/ops/attention.h"

#include "lowering/aten/prelude.h"
#include "lowering/evaluator/memory.h"
#include "lowering/ir/build/layers.h"

namespace torchport {
namespace {

// Repeats each head of keys or values for the query heads that share it.
Tensor with_heads_of(Tensor query, Tensor shared) {
  const Tensor each = unsqueeze(shared, -3);
  return flatten(broadcast_to(each, with_size(each.shape(), -3, query.size(-3) / shared.size(-3))), -4, -3);
}

// The operation, with `query` scaled in its place if the scale is not known now.
ir::Attention scaling(Tensor& query, optional<Tensor> scale) {
  const Tensor factor = scale.value_or(1.0 / sqrt(Tensor(query.size(-1))));
  if (const optional<double> known = known_number(factor)) return {*known};
  query = query * factor;
  return {};
}

Tensor scaled_dot_product_attention(Tensor query, Tensor key, Tensor value, optional<Tensor> mask, double dropout_p,
                                    bool is_causal, optional<Tensor> scale, bool enable_gqa) {
  const DType dtype = query.dtype();
  ir::Attention op = scaling(query, scale);
  op.is_causal = is_causal && !mask;
  Tensors in{query, enable_gqa ? with_heads_of(query, key) : key, enable_gqa ? with_heads_of(query, value) : value};
  if (mask) {
    const Tensor bias = mask->dtype() == kBool ? ir::bias_of(*mask, dtype) : cast(*mask, dtype);
    in.push_back(is_causal ? bias + ir::causal_bias(query, key) : bias);
  }
  Tensor y = ir::emit(op, in);
  if (dropout_p > 0) y = cast(matmul(dropout(op.weights(in), dropout_p), widened(in[2])), dtype);
  // A query that sees no key gives zeros.
  return mask ? where(reduce_max(in[3], {-1}, kKeepDims) == -kInfinity, 0, y) : y;
}

// The kernels behind it also give what only training needs.
Value with_training_results(Tensor output, size_t count) {
  std::vector<Value> results(count, make_lost({Diagnostic{"this result of attention does not convert"}}));
  results[0] = output;
  return make_tuple(results);
}

struct MultiHeadAttention {
  Size heads;
  Tensor qkv_weight;
  Tensor qkv_bias;
  Tensor out_weight;
  Tensor out_bias;
  optional<Tensor> mask;  // Hides a key wherever it is not zero.
  optional<int64_t> mask_type;

  Tensor project(Tensor x, int64_t part) const {
    const Size width = qkv_weight.size(0) / 3;
    const Tensor y = linear(x, slice(qkv_weight, 0, part * width, width), slice(qkv_bias, 0, part * width, width));
    return transpose(unflatten(y, -1, {heads, width / heads}), 1, 2);
  }

  // The output, and the weights of each head.
  std::pair<Tensor, Tensor> operator()(Tensor query, Tensor key, Tensor value) const {
    constexpr int64_t kKeyPadding = 1;
    Tensors in{project(query, 0), project(key, 1), project(value, 2)};
    if (mask) {
      const bool is_per_batch = mask->rank() == 2 && mask_type == kKeyPadding;
      in.push_back(ir::bias_of(!(is_per_batch ? unsqueeze(unsqueeze(*mask, 1), 1) : *mask), query.dtype()));
    }
    const ir::Attention op = scaling(in[0], {});
    return {linear(flatten(transpose(ir::emit(op, in), 1, 2), 2), out_weight, out_bias),
            cast(op.weights(in), query.dtype())};
  }
};

std::pair<Tensor, optional<Tensor>> multi_head_attention(Tensor query, Tensor key, Tensor value, const Size& embed_dim,
                                                         const Size& heads, Tensor qkv_weight, Tensor qkv_bias,
                                                         Tensor proj_weight, Tensor proj_bias, optional<Tensor> mask,
                                                         bool need_weights, bool average_weights,
                                                         optional<int64_t> mask_type) {
  unify(query.size(-1), embed_dim);
  const MultiHeadAttention attend{heads, qkv_weight, qkv_bias, proj_weight, proj_bias, mask, mask_type};
  const auto [output, weights] = attend(query, key, value);
  if (!need_weights) return {output, std::nullopt};
  return {output, average_weights ? reduce_mean(weights, {1}) : weights};
}

Tensor encoder_layer(Tensor x, const Size& width, const Size& heads, Tensor qkv_weight, Tensor qkv_bias,
                     Tensor proj_weight, Tensor proj_bias, bool use_gelu, bool norm_first, double eps, Tensor scale_1,
                     Tensor shift_1, Tensor scale_2, Tensor shift_2, Tensor weight_1, Tensor bias_1, Tensor weight_2,
                     Tensor bias_2, optional<Tensor> mask, optional<int64_t> mask_type) {
  const auto residual = [&](Tensor scale, Tensor shift, const auto& block) {
    x = norm_first ? x + block(layer_norm(x, {width}, scale, shift, eps))
                   : layer_norm(x + block(x), {width}, scale, shift, eps);
  };
  const MultiHeadAttention attend{heads, qkv_weight, qkv_bias, proj_weight, proj_bias, mask, mask_type};
  const ir::Function activation = use_gelu ? ir::Function::kGelu : ir::Function::kRelu;
  residual(scale_1, shift_1, [&](Tensor y) { return attend(y, y, y).first; });
  residual(scale_2, shift_2,
           [&](Tensor y) { return linear(apply(activation, {linear(y, weight_1, bias_1)}), weight_2, bias_2); });
  return x;
}

}  // namespace

void lower_attention(Registry& lower) {
  constexpr std::string_view kInputs = "Tensor query, Tensor key, Tensor value";
  constexpr std::string_view kModes = "float dropout_p=0., bool is_causal=False";
  lower(fmt::format("aten::scaled_dot_product_attention({}, Tensor? attn_mask=None, {}, *, float? scale=None, "
                    "bool enable_gqa=False) -> Tensor",
                    kInputs, kModes),
        scaled_dot_product_attention);
  lower(fmt::format("aten::_scaled_dot_product_flash_attention_for_cpu({}, {}, *, Tensor? attn_mask=None, "
                    "float? scale=None) -> (Tensor, Tensor)",
                    kInputs, kModes),
        [](Tensor query, Tensor key, Tensor value, double p, bool is_causal, optional<Tensor> mask,
           optional<Tensor> scale) {
          return with_training_results(scaled_dot_product_attention(query, key, value, mask, p, is_causal, scale, true),
                                       2);
        });
  lower(fmt::format("aten::_scaled_dot_product_flash_attention({}, {}, bool return_debug_mask=False, *, "
                    "float? scale=None) -> (Tensor, ...)",
                    kInputs, kModes),
        [](Tensor query, Tensor key, Tensor value, double p, bool is_causal, bool /*debug*/, optional<Tensor> scale) {
          return with_training_results(scaled_dot_product_attention(query, key, value, {}, p, is_causal, scale, true),
                                       9);
        });
  lower(fmt::format("aten::_scaled_dot_product_efficient_attention({}, Tensor? attn_bias, bool compute_log_sumexp, "
                    "{}, *, float? scale=None) -> (Tensor, ...)",
                    kInputs, kModes),
        [](Tensor query, Tensor key, Tensor value, optional<Tensor> bias, bool /*compute_log_sumexp*/, double p,
           bool is_causal, optional<Tensor> scale) {
          return with_training_results(scaled_dot_product_attention(query, key, value, bias, p, is_causal, scale, true),
                                       4);
        });

  constexpr std::string_view kProjections = "Tensor qkv_weight, Tensor qkv_bias, Tensor proj_weight, Tensor proj_bias";
  lower(fmt::format("aten::_native_multi_head_attention({}, int embed_dim, int num_head, {}, Tensor? mask=None, "
                    "bool need_weights=True, bool average_attn_weights=True, int? mask_type=None) -> (Tensor, Tensor)",
                    kInputs, kProjections),
        multi_head_attention);
  lower(fmt::format("aten::_transformer_encoder_layer_fwd(Tensor src, int embed_dim, int num_heads, {}, bool use_gelu, "
                    "bool norm_first, float eps, Tensor norm_weight_1, Tensor norm_bias_1, Tensor norm_weight_2, "
                    "Tensor norm_bias_2, Tensor ffn_weight_1, Tensor ffn_bias_1, Tensor ffn_weight_2, "
                    "Tensor ffn_bias_2, Tensor? mask=None, int? mask_type=None) -> Tensor",
                    kProjections),
        encoder_layer);
}

}  // namespace torchport
