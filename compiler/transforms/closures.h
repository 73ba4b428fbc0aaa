// Makes proper functions of callees that were built inside their caller, and use what it declares.

#pragma once

#include "compiler/ir/stmt.h"

namespace docc {

// Whether CloseCallees can give a callee with this body all that it uses from outside. It cannot
// give a slot, a scalar to write, or the right to bind an array.
bool CanBeClosed(const Function& callee);

// func g(k) { a[k] = n; call g(k - 1) }  =>  func g(k, n, a) { a[k] = n; call g(k - 1, n, a) }
//
// Each function but the entry gets a parameter for each variable, scalar and array that it uses
// without declaring it, also by way of its callees. The calls pass them, and declare their effects.
void CloseCallees(Module& module);

}  // namespace docc
