#pragma once

#include "compiler/ir/stmt.h"

namespace docc {

// Throws InvalidInput unless every name is declared once before its use, every type and rank
// agrees, and every Exit has its Scope. Expressions check their own types as they are built.
void Verify(const Function& function);

}  // namespace docc
