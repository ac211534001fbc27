// Random operators, which stay random in the converted model. All are made from uniform and normal numbers.
#include "lowering/ir/build/random.h"

#include <numbers>

#include "lowering/aten/tensor/factories.h"
#include "lowering/evaluator/view.h"
#include "lowering/ir/build/scans.h"
#include "lowering/ir/build/sorting.h"

namespace torchport {
namespace {

Tensor uniform(const TensorType& type, Tensor low, Tensor high) {
  const Tensor share = random_uniform(type.shape, type.dtype);
  return cast(share * (high - low) + low, type.dtype);
}

Tensor normal(const TensorType& type, Tensor mean, Tensor deviation) {
  return cast(random_normal(type.shape, type.dtype) * deviation + mean, type.dtype);
}

Tensor exponential(const Shape& shape, DType dtype) { return -log(random_uniform(shape, dtype)); }

Tensor integers(const TensorType& type, const Size& low, const Size& high) {
  constexpr int64_t kMostFromFloat32 = 1 << 16;  // More would not be equally likely.
  const Size count = high - low;
  const Tensor share = random_uniform(type.shape, certainly(count <= kMostFromFloat32) ? kFloat32 : kFloat64);
  return cast(minimum(cast(share * count, kInt64), count - 1) + low, type.dtype);
}

Tensor bernoulli(View* self, Tensor probability) {
  return cast(random_mask(self->type.shape, probability), self->type.dtype);
}

Tensor multinomial(Tensor weights, const Size& samples, bool replacement) {
  weights = widened(weights);
  // A race, in which each class waits for a time that its weight shortens.
  if (!replacement || samples == 1)
    return top_k(kLargest, weights / exponential(weights.shape(), weights.dtype()), -1, samples).second;
  const Tensor edges = cumsum(weights, -1);
  const Tensor share = random_uniform(with_size(weights.shape(), -1, samples), weights.dtype());
  return search_sorted(edges, (1 - share) * slice(edges, -1, edges.size(-1) - 1, 1));
}

View* overwritten(View* self, Tensor value) {
  self->write(value);
  return self;
}

TensorType like(const View* self, MaybeDType dtype) { return {dtype.value_or(self->type.dtype), self->type.shape}; }

// Each of these has an overload with a generator before its options, which makes no difference.
void lower_new_tensors(Registry& lower, std::string_view generator) {
  const auto define = [&](std::string_view start, auto function) { lower(factory(start, generator), function); };
  for (const auto& [name, draw] : {std::pair{"rand", &random_uniform}, {"randn", &random_normal}}) {
    const auto drawn = [draw](const TensorType& type) { return cast(draw(type.shape, type.dtype), type.dtype); };
    define(fmt::format("aten::{}(int[] size", name),
           [=](const Shape& size, MaybeDType dtype) { return drawn({dtype.value_or(kFloat32), size}); });
    define(fmt::format("aten::{}_like(Tensor self", name),
           [=](View* self, MaybeDType dtype) { return drawn(like(self, dtype)); });
  }
  define("aten::randint.low(int low, int high, int[] size",
         [](const Size& low, const Size& high, const Shape& size, MaybeDType dtype) {
           return integers({dtype.value_or(kInt64), size}, low, high);
         });
  define("aten::randint(int high, int[] size", [](const Size& high, const Shape& size, MaybeDType dtype) {
    return integers({dtype.value_or(kInt64), size}, 0, high);
  });
  define("aten::randint_like.low_dtype(Tensor self, int low, int high",
         [](View* self, const Size& low, const Size& high, MaybeDType dtype) {
           return integers(like(self, dtype), low, high);
         });
  define("aten::randint_like(Tensor self, int high",
         [](View* self, const Size& high, MaybeDType dtype) { return integers(like(self, dtype), 0, high); });
  define("aten::randperm(int n",
         [](const Size& n, MaybeDType dtype) { return cast(sort(random_uniform({n}), 0).second, dtype); });
  define("aten::normal.float_float(float mean, float std, int[] size",
         [](Tensor mean, Tensor deviation, const Shape& size, MaybeDType dtype) {
           return normal({dtype.value_or(kFloat32), size}, mean, deviation);
         });
}

void lower_draws(Registry& lower) {
  const auto define = [&](std::string_view start, auto function) {
    lower(fmt::format("{}, *, Generator? generator=None) -> Tensor", start), function);
  };
  const auto normal_like = [](View* self, Tensor mean, Tensor deviation) {
    return normal(self->type, mean, deviation);
  };
  define("aten::normal_functional(Tensor self, float mean=0.0, float std=1.0", normal_like);
  define("aten::normal(Tensor mean, Tensor std=1.0", [](Tensor mean, Tensor deviation) {
    return normal({result_type({mean, deviation}), broadcast(mean.shape(), deviation.shape())}, mean, deviation);
  });
  define("aten::bernoulli(Tensor self", [](View* self) { return bernoulli(self, self->read()); });
  define("aten::bernoulli.p(Tensor self, Scalar p", bernoulli);
  // These two do not mean what their names without the underscore do.
  define("aten::normal_(Tensor self, float mean=0.0, float std=1.0", [=](View* self, Tensor mean, Tensor deviation) {
    return overwritten(self, normal_like(self, mean, deviation));
  });
  define("aten::bernoulli_(Tensor self, Scalar p=0.5",
         [](View* self, Tensor p) { return overwritten(self, bernoulli(self, p)); });

  define("aten::uniform(Tensor self, float from=0.0, float to=1.0",
         [](View* self, Tensor from, Tensor to) { return uniform(self->type, from, to); });
  define("aten::random.from(Tensor self, int from, int to",
         [](View* self, const Size& from, const Size& to) { return integers(self->type, from, to); });
  define("aten::random.to(Tensor self, int to", [](View* self, const Size& to) { return integers(self->type, 0, to); });
  define("aten::exponential(Tensor self, float lambd=1.0", [](View* self, Tensor rate) {
    return cast(exponential(self->type.shape, self->type.dtype) / rate, self->type.dtype);
  });
  define("aten::log_normal(Tensor self, float mean=1.0, float std=2.0",
         [=](View* self, Tensor mean, Tensor deviation) { return exp(normal_like(self, mean, deviation)); });
  define("aten::cauchy(Tensor self, float median=0.0, float sigma=1.0", [](View* self, Tensor median, Tensor sigma) {
    return apply(ir::Function::kTan, {uniform(self->type, -std::numbers::pi / 2, std::numbers::pi / 2)}) * sigma +
           median;
  });
  define("aten::geometric(Tensor self, float p", [](View* self, Tensor p) {
    return cast(ceil(exponential(self->type.shape, self->type.dtype) / -log1p(-p)), self->type.dtype);
  });
  define("aten::multinomial(Tensor self, int num_samples, bool replacement=False", multinomial);

  define("prims::normal(int[] shape, *, Scalar mean, Scalar std, ScalarType dtype, Device device, bool requires_grad",
         [](const Shape& shape, Tensor mean, Tensor deviation, DType dtype) {
           return normal({dtype, shape}, mean, deviation);
         });
  define("prims::uniform(int[] shape, *, Scalar low, Scalar high, ScalarType dtype, Device device, int[] stride",
         [](const Shape& shape, Tensor low, Tensor high, DType dtype, const Shape& /*stride*/) {
           return uniform({dtype, shape}, low, high);
         });
}

}  // namespace

void lower_random(Registry& lower) {
  for (const char* generator : {"", "Generator? generator, "}) lower_new_tensors(lower, generator);
  lower_draws(lower);
}

}  // namespace torchport
