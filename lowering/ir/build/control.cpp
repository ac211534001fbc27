#include "lowering/ir/build/control.h"

#include "lowering/ir/build/math.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/builder.h"
#include "lowering/ir/ops/control.h"

namespace torchport {

Tensors repeat(const Size& count, Tensors carried, const LoopBody& body) {
  constexpr int64_t kMostUnrolled = 16;
  if (!count.is_constant() || count.constant() > kMostUnrolled)
    return repeat_while(count, [](const Tensors&) { return Tensor(true); }, std::move(carried), body);
  for (int64_t index = 0; index < count.constant(); ++index) carried = body(index, carried);
  return carried;
}

Tensors repeat_while(const Size& most, const std::function<Tensor(const Tensors&)>& go_on, Tensors carried,
                     const LoopBody& body) {
  ir::Builder& builder = ir::Builder::current();
  ir::Loop loop;
  Tensors operands{most, go_on(carried)};
  Tensors parameters{builder.new_value({kInt64})};
  for (const Tensor& x : carried) {
    operands.push_back(as_tensor(x));
    loop.results.push_back(operands.back().type());
    parameters.push_back(builder.new_value(loop.results.back()));
  }
  ir::Block block = builder.block(parameters, [&] {
    Tensors next = body(as_size(parameters[0], kCountRange), Tensors(parameters.begin() + 1, parameters.end()));
    for (size_t i = 0; i < next.size(); ++i)
      next[i] = relabel(cast(next[i], loop.results[i].dtype), loop.results[i].shape);
    next.insert(next.begin(), go_on(next));
    return next;
  });
  return builder.add(loop, operands, {std::move(block)});
}

}  // namespace torchport
