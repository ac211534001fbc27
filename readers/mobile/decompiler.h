// Turns mobile bytecode back into the aten graph that it was compiled from.
//
// The compiler is simple enough to undo exactly. Each register is an SSA value, stored once. Blocks take their
// parameters and leave their results on the stack, and jumps come in only two patterns:
//
//   condition; JF else; ...; JMP end; else: ...; end:
//   0; most; condition; carried...; top: LOOP end; ...; JMP top; end:
//
// So we run it on a stack of operands, with a fresh stack for each block. What the file omits is how many results an
// operator has. Several are always stored at once, which shows their number. Otherwise we push one, and if there was
// really none then nothing ever pops it.
#pragma once

#include "readers/mobile/bytecode.h"

namespace torchport::mobile {

/// Also declares the classes that the function makes objects of.
aten::Function decompile(const Bytecode& code, Model& model);

}  // namespace torchport::mobile
