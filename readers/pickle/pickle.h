// Reads the pickles inside PyTorch files without running them.
//
// A pickle is a program for a small stack machine, and Python lets it call any importable function. PyTorch needs only
// a few, such as the one that rebuilds a tensor. We imitate those and record every other call as an `Instance`, so a
// strange file can still be inspected. A class or function that is only named is an `Instance` with nothing in it.
//
// Values go to the model's heap, and text points into the file, which the heap keeps.
#pragma once

#include <set>

#include "graph/model.h"
#include "readers/byte_reader.h"

namespace torchport {

/// What a pickle needs from the format around it.
struct PickleContext {
  Model& model;
  Buffer file;  // Holds the pickle.
  /// Gives the value that a persistent id stands for. A storage is a tensor of one axis.
  std::function<Datum(const Datum& id)> load_persistent;
  bool is_big_endian = false;  // Of the storages.
  bool is_embedded = false;    // In another pickle.

  mutable std::set<const Storage*> recipes;  // Those that its calls have made.
};

/// Reads one pickle, and leaves `in` just after it.
Datum unpickle(ByteReader& in, const PickleContext& context);
/// The same for a file that is one pickle, with no persistent ids.
Datum unpickle(const Buffer& file, Model& model);

}  // namespace torchport
