#pragma once

#include "compiler/codegen/isa/isa.h"

namespace docc::isa {

extern const Table kAvx2, kAvx512;

}  // namespace docc::isa
