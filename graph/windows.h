// Reads a mapped file in flat memory.
//
// A page of a mapped file stays resident once it is touched, so copying a model through a mapping would take as much
// memory as the model. Hence weights are read through windows, which hand their pages back to the kernel soon after
// they close. That never invalidates a pointer: a page that is touched again is fetched again.
#pragma once

#include "graph/storage.h"

namespace torchport {

/// Takes over what `mmap` gave.
Buffer own_mapping(Bytes whole);

// In these, `part` lies within `file`, which may also be ordinary memory or another window.
Buffer window(const Buffer& file, Bytes part);
/// Gives `part` to the sink through one small window after another.
void stream_windows(const Buffer& file, Bytes part, const Sink& sink);

}  // namespace torchport
