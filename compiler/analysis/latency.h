#pragma once

#include "compiler/ir/stmt.h"

namespace docc {

// Whether an innermost loop spends most of its time waiting for what its last iteration computed.
bool IsLatencyBound(const For& loop);

// The element that the store wrote `distance` iterations ago, as a load.
Expr StoredEarlier(const Store& store, const Var& counter, int distance);

}  // namespace docc
