#pragma once

namespace docc::runtime {

// Lets generated code call the collector and the functions of containers.h.
void ProvideCollections();

}  // namespace docc::runtime
