// What a program asks of the interpreter: identity and equality, devices and modes, assertions and messages.
//
// The converted model is taken to run on the CPU, without gradients and without autocast.
#include "lowering/aten/prelude.h"
#include "lowering/aten/python/sequences.h"

namespace torchport {
namespace {

// Python's `a is b`. TorchScript compares only None and bools by value.
Condition is_same(const Value& a, const Value& b) {
  require_known(a);
  require_known(b);
  if (const auto* maybe = a.get_if<const Maybe*>()) {
    const auto& [is_present, value] = **maybe;
    return b.is<None>() ? !is_present
                        : Condition(choose(is_present, is_same(value, b).bit(), is_same(None(), b).bit()));
  }
  if (b.is<const Maybe*>()) return is_same(b, a);
  if (a.is<Condition>() && b.is<Condition>()) return equal_values(a, b);
  return !a.is_number() && identical(a, b);
}

void lower_identity(Registry& lower) {
  lower("aten::__is__(t self, t obj) -> bool", is_same);
  lower("aten::__isnot__(t self, t obj) -> bool", [](const Value& a, const Value& b) { return !is_same(a, b); });
  // The only objects that come here are the members of enums, each of which exists once.
  for (const char* type : {"str", "t[]", "Dict", "Object"}) {
    lower(fmt::format("aten::eq({0} a, {0} b) -> bool", type), equal_values);
    lower(fmt::format("aten::ne({0} a, {0} b) -> bool", type),
          [](const Value& a, const Value& b) { return !equal_values(a, b); });
  }
  lower("aten::_unwrap_optional(t optional) -> t", [](const Value& value) {
    assume(!is_same(value, None()));
    return value.is<const Maybe*>() ? std::get<const Maybe*>(value)->value : value;
  });
  // A forked call has already been made.
  lower("prim::awaitable_wait|awaitable_nowait|unchecked_cast|aten::wait(t self) -> t",
        [](const Value& self) { return self; });
}

void lower_modes(Registry& lower) {
  lower("aten::device(str a) -> Device", [](std::string_view name) { return name; });
  lower("aten::device.with_index(str type, int index) -> Device",
        [](std::string_view type, int64_t index) { return fmt::format("{}:{}", type, index); });
  lower("prim::type(Device self) -> str", [](std::string_view self) { return self.substr(0, self.find(':')); });
  lower("prim::index(Device self) -> int?", [](std::string_view self) {
    require(self.find(':') == std::string_view::npos, "the index of the device `{}` does not convert", printable(self));
  });

  lower("aten::is_scripting() -> bool", [] { return true; });
  for (const char* name : {"is_grad_enabled", "is_autocast_enabled", "is_autocast_cpu_enabled", "has_torch_function",
                           "_get_tracing_state", "is_vulkan_available", "_use_cudnn_rnn_flatten_weight"})
    lower(fmt::format("aten::{}(...) -> bool", name), [](const Value& /*arguments*/) { return false; });
  lower("aten::get_autocast_dtype(str device_type) -> int",
        [](std::string_view device) { return device == "cpu" ? kBFloat16 : kFloat16; });
}

void check(Tensor holds, std::string_view message) {
  const optional<Shape> known = known_sizes(holds);
  require(known != Shape{0}, "an assertion always fails: {}", printable(message));
}

void lower_effects(Registry& lower) {
  for (const char* name : {"prim::Print", "aten::_print", "aten::warn", "aten::set_grad_enabled", "aten::manual_seed",
                           "prim::AddStatValue", "prims::_sink_tokens", "profiler::_record_function_enter",
                           "profiler::_record_function_enter_new", "profiler::_record_function_exit"})
    lower(fmt::format("{}(...) -> ()", name), [](const Value& /*arguments*/) {});
  lower("aten::warn(t message, int stacklevel) -> ()", [](const Value& /*message*/, const Value& /*level*/) {});

  lower("aten::_assert_scalar(Scalar self, str assert_msg) -> ()", check);
  lower("aten::_assert_async(Tensor self, str assert_msg='') -> ()", check);
  lower("aten::sym_constrain_range|sym_constrain_range_for_size(Scalar size, *, int? min=None, int? max=None) -> ()",
        [](const Size& size, const optional<Size>& low, const optional<Size>& high) {
          check((size >= low.value_or(size)) & (size <= high.value_or(size)), "a size is out of its range");
        });
  lower(
      "aten::_assert_tensor_metadata(Tensor a, int[]? size=None, int[]? stride=None, ScalarType? dtype=None, *, "
      "Device? "
      "device=None, Layout? layout=None) -> ()",
      [](const Value& /*a*/, const Value& /*size*/, const Value& /*stride*/, const Value& /*dtype*/) {});
}

}  // namespace

void lower_runtime(Registry& lower) {
  lower_identity(lower);
  lower_modes(lower);
  lower_effects(lower);
}

}  // namespace torchport
