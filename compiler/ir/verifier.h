#pragma once

#include "compiler/ir/stmt.h"

namespace docc {

// Throws InvalidInput unless every name is declared once before its use, every type and rank
// agrees, and every Exit has its Scope. Expressions check their own types as they are built.
void Verify(const Function& function);
// Also checks that each call fits its callee, and declares all that the callee does.
void Verify(const Module& module);

}  // namespace docc
