// The part of ONNX Runtime's C API that verifying needs.
//
// The library is loaded only when it is wanted, and its usual package comes without a header. Neither is an obstacle:
// the API is one table of functions that only ever grows at its end, so a function is known by its place there.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <tuple>
#include <type_traits>

namespace torchport::ort {

// Each is opaque.
struct Allocator;
struct Env;
struct Options;
struct Session;
struct Status;
struct TensorInfo;
struct TypeInfo;
struct Value;

using Text = const char*;

/// The function at a place in the table. Refuses if the library cannot be found.
void* function_at(size_t place);
/// Turns a failure into a refusal.
void check(Status* status);

template <size_t kPlace, class... Parameters>
void call(Parameters... arguments) {
  check(reinterpret_cast<Status* (*)(Parameters...)>(function_at(kPlace))(arguments...));
}

inline constexpr auto create_env = call<3, int /*least severity to log*/, Text, Env**>;
inline constexpr auto disable_telemetry = call<6, Env*>;
inline constexpr auto create_session = call<7, Env*, Text, Options*, Session**>;
inline constexpr auto run = call<9, Session*, void* /*options*/, Text*, Value**, size_t, Text*, size_t, Value**>;
inline constexpr auto create_options = call<10, Options**>;
inline constexpr auto input_count = call<30, Session*, size_t*>;
inline constexpr auto output_count = call<31, Session*, size_t*>;
inline constexpr auto input_type = call<33, Session*, size_t, TypeInfo**>;
inline constexpr auto input_name = call<36, Session*, size_t, Allocator*, char**>;
inline constexpr auto output_name = call<37, Session*, size_t, Allocator*, char**>;
inline constexpr auto create_tensor = call<48, Allocator*, const int64_t*, size_t, int /*element type*/, Value**>;
inline constexpr auto is_tensor = call<50, Value*, int*>;
inline constexpr auto tensor_bytes = call<51, Value*, void**>;
inline constexpr auto fill_texts = call<52, Value*, Text*, size_t>;
inline constexpr auto texts_length = call<53, Value*, size_t*>;
inline constexpr auto copy_texts = call<54, Value*, char*, size_t, size_t* /*offsets*/, size_t>;
inline constexpr auto as_tensor_info = call<55, TypeInfo*, TensorInfo**>;
inline constexpr auto element_type = call<60, TensorInfo*, int*>;
inline constexpr auto rank = call<61, TensorInfo*, size_t*>;
inline constexpr auto copy_shape = call<62, TensorInfo*, int64_t*, size_t>;
inline constexpr auto tensor_info = call<65, Value*, TensorInfo**>;
inline constexpr auto deallocate = call<76, Allocator*, void*>;
inline constexpr auto default_allocator = call<78, Allocator**>;
inline constexpr auto item = call<80, Value*, int, Allocator*, Value**>;
inline constexpr auto item_count = call<81, Value*, size_t*>;
inline constexpr auto add_files_in_memory = call<279, Options*, Text* /*names*/, Text* /*contents*/, size_t*, size_t>;

/// The place of the function that releases a `T`.
template <class T>
inline constexpr size_t kRelease = 0;
template <>
inline constexpr size_t kRelease<Status> = 93;
template <>
inline constexpr size_t kRelease<Session> = 95;
template <>
inline constexpr size_t kRelease<Value> = 96;
template <>
inline constexpr size_t kRelease<TypeInfo> = 98;
template <>
inline constexpr size_t kRelease<TensorInfo> = 99;
template <>
inline constexpr size_t kRelease<Options> = 100;

template <class T>
std::shared_ptr<T> own(T* object) {
  static_assert(kRelease<T> != 0);
  return {object, reinterpret_cast<void (*)(T*)>(function_at(kRelease<T>))};
}

/// What a function gives through its last parameter.
template <class... Parameters, class... Arguments>
auto get(void (*function)(Parameters...), Arguments... arguments) {
  std::remove_pointer_t<std::tuple_element_t<sizeof...(Arguments), std::tuple<Parameters...>>> result{};
  function(arguments..., &result);
  return result;
}

}  // namespace torchport::ort
