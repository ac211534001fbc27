// The ways in which pickles spell numbers and text. Protocol 0, Python 2's default, spells everything in ASCII.
#pragma once

#include "graph/datum.h"

namespace torchport {

// An integer that needs more than 64 bits, as a random seed may, becomes a float.
Datum binary_integer(Bytes twos_complement);
Datum decimal_integer(std::string_view text);
double decimal_float(std::string_view text);

/// The bytes of a quoted Python 2 string.
std::string unescape_bytes(std::string_view quoted);
/// UTF-8 for Latin-1 text with `\u` escapes.
std::string unescape_unicode(std::string_view escaped);
/// One byte for each code point, which is how Python 3 fits bytes into protocols before 3.
std::string latin1_bytes(std::string_view utf8);

}  // namespace torchport
