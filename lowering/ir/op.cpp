#include "lowering/ir/op.h"

#include <algorithm>
#include <bit>

namespace torchport::ir {
namespace {

// Beyond this, constants are equal only if they are the same view of the same storage.
constexpr int64_t kMostElementsCompared = 64;

template <class T>
bool same(const T* a, const T* b) {
  return *a == *b;
}
bool same(const double* a, const double* b) { return std::bit_cast<uint64_t>(*a) == std::bit_cast<uint64_t>(*b); }
bool same(const Choice& a, const Choice& b) { return *a.value == *b.value; }
bool same(const TensorData* a, const TensorData* b) {
  if (a->dtype != b->dtype || a->shape != b->shape) return false;
  if (a->storage == b->storage && a->offset == b->offset && a->strides == b->strides) return true;
  return a->numel() <= kMostElementsCompared && as_text(a->load().bytes) == as_text(b->load().bytes);
}

size_t mix(size_t seed, size_t value) { return seed * 1000003 + value; }

template <class T>
size_t hash_of(const T* value) {
  return std::hash<T>()(*value);
}
size_t hash_of(const Choice& choice) { return *choice.value; }
size_t hash_of(const TensorType* type) { return type->rank(); }
size_t hash_of(const TensorData* data) {
  if (data->numel() <= kMostElementsCompared) return std::hash<std::string_view>()(as_text(data->load().bytes));
  return mix(std::hash<const Storage*>()(data->storage.get()), data->offset);
}
template <class T>
size_t hash_of(const std::vector<T>* items) {
  size_t hash = 0;
  for (const T& item : *items) hash = mix(hash, hash_of(&item));
  return hash;
}

}  // namespace

std::optional<Tensor> Op::simplify(Operands in) const {
  return kind_->simplify != nullptr ? kind_->simplify(attributes_.get(), in) : std::nullopt;
}

Tensors Op::expand(Operands in) const {
  return kind_->expand != nullptr ? kind_->expand(attributes_.get(), in) : Tensors();
}

size_t Op::hash() const {
  size_t hash = std::hash<const OpKind*>()(kind_);
  for (const Field& field : fields())
    hash = mix(hash, std::visit([](auto value) { return hash_of(value); }, field.value));
  return hash;
}

bool operator==(const Op& a, const Op& b) {
  return a.kind_ == b.kind_ && std::ranges::equal(a.fields(), b.fields(), [](const Field& x, const Field& y) {
           return std::visit([&]<class T>(T value) { return same(value, std::get<T>(y.value)); }, x.value);
         });
}

void require_operands(Operands in, size_t least, size_t most) {
  require(least <= in.size() && in.size() <= most, "an operation is given {} operands", in.size());
}

void require_same_dtype(Operands in) {
  for (const Tensor& x : in)
    require(x.dtype() == in[0].dtype(), "expected the same dtype but found {} and {}", in[0].type(), x.type());
}

}  // namespace torchport::ir
