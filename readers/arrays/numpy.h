// Reads NumPy's arrays, in which people keep weights that were taken out of a model.
//
// A `.npy` file is a Python dict with the dtype and shape, and then the elements; an array of Python objects has a
// pickle in their place. A `.npz` file is a zip archive of them.
#pragma once

#include "readers/byte_reader.h"
#include "readers/model_file.h"

namespace torchport {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

struct NumpyLayout {
  std::string descriptor;  // The byte order and the dtype, as `<f4`.
  Ints shape;
  bool is_fortran = false;
};

/// Takes all of a `.npy` file but its elements.
NumpyLayout read_npy_header(ByteReader& in);

/// A tensor, or an inert object for an array of text or dates.
Datum numpy_array(const NumpyLayout& layout, std::shared_ptr<const Storage> elements, Heap& heap);

void read_npy(const ModelFile& file, Model& model);
bool is_npz(const ModelFile& file);
void read_npz(const ModelFile& file, Model& model);

}  // namespace torchport
