#include "readers/arrays/numpy.h"

#include <algorithm>

#include "graph/derived_tensors.h"
#include "graph/dtype_codes.h"
#include "graph/scanner.h"
#include "readers/mapped_file.h"
#include "readers/pickle/pickle.h"
#include "readers/text.h"

namespace torchport {
namespace {

constexpr std::string_view kExtension = ".npy";

std::string_view quoted(Scanner& in, std::string_view what) {
  const std::string_view quote = in.peek("\"") ? "\"" : "'";
  in.expect(quote);
  const std::string_view text = in.name(what, "<>|=[]");
  in.expect(quote);
  return text;
}

// As in `{'descr': '>f8', 'fortran_order': False, 'shape': (2, 3), }`.
NumpyLayout parse_header(std::string_view text) {
  Scanner in(text);
  NumpyLayout layout;
  const auto read_size = [&] {
    const std::string_view digits = in.name("a size");
    const auto size = number_from<int64_t>(digits.substr(0, digits.find('L')));  // Python 2 may write `3L`.
    require(size.has_value(), "`{}` is not a size", digits);
    layout.shape.push_back(*size);
  };
  in.list("{", "}", [&] {
    const std::string_view key = quoted(in, "a key");
    in.expect(":");
    require(!in.peek("["), "NumPy's structured arrays are not supported");
    if (key == "descr") layout.descriptor = quoted(in, "a dtype");
    else if (key == "shape") in.list("(", ")", read_size);
    else layout.is_fortran = in.name("`True` or `False`") == "True";
  });
  return layout;
}

Datum read_array(const std::shared_ptr<const Storage>& file, Model& model) {
  const Buffer content = file->load();
  ByteReader in(content.bytes);
  const NumpyLayout layout = read_npy_header(in);
  if (contains(layout.descriptor, "O")) return unpickle(in, {model, content});
  // The file is loaded anew for the elements, so that an inflated one need not be kept.
  const auto produce = [file, start = in.offset()](const Sink& sink) {
    const Buffer again = file->load();
    stream_windows(again, again.bytes.subspan(start), sink);
  };
  return numpy_array(layout, computed_storage(in.rest().size(), produce), model.heap);
}

}  // namespace

NumpyLayout read_npy_header(ByteReader& in) {
  require(as_text(in.take(kNpyMagic.size(), "a header")) == kNpyMagic, "an array in the archive is corrupted");
  const bool is_version_1 = in.take(2, "a version")[0] == 1;
  const size_t length = is_version_1 ? in.read<uint16_t>("a length") : in.read<uint32_t>("a length");
  return parse_header(as_text(in.take(length, "a header")));
}

Datum numpy_array(const NumpyLayout& layout, std::shared_ptr<const Storage> elements, Heap& heap) {
  std::string_view code = layout.descriptor;
  code.remove_prefix(std::min(code.find_first_not_of("<>|="), code.size()));
  if (code.find_first_of("SUMm") == 0) return heap.make(Instance{"numpy.ndarray"});
  const std::optional<DType> dtype = dtype_coded(code, &DTypeCodes::numpy);
  require(dtype.has_value(), "NumPy's dtype `{}` is not supported", layout.descriptor);
  if (layout.descriptor.starts_with('>')) elements = byte_swapped(std::move(elements), *dtype);
  Ints strides =
      contiguous_strides(layout.is_fortran ? Ints(layout.shape.rbegin(), layout.shape.rend()) : layout.shape);
  if (layout.is_fortran) std::ranges::reverse(strides);
  return heap.make(TensorData::strided(*dtype, layout.shape, std::move(strides), 0, std::move(elements)));
}

void read_npy(const ModelFile& file, Model& model) {
  model.root = read_array(storage_in(file.content, file.content.bytes), model);
}

bool is_npz(const ModelFile& file) {
  const auto names = file.zip ? file.zip->names() : std::vector<std::string_view>();
  return !names.empty() && std::ranges::all_of(names, [](std::string_view name) { return name.ends_with(kExtension); });
}

void read_npz(const ModelFile& file, Model& model) {
  Mapping* arrays = model.heap.make(Mapping());
  for (const Model::Entry& entry : file.zip->entries()) {
    const std::string name = file.zip->root() + entry.name.substr(0, entry.name.size() - kExtension.size());
    arrays->items.emplace_back(model.heap.text(name), read_array(file.zip->storage(entry.name), model));
  }
  model.root = arrays;
}

}  // namespace torchport
