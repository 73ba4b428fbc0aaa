#include "compiler/runtime/collections/externals.h"

#include <new>

#include "compiler/runtime/collections/containers.h"
#include "compiler/runtime/core/call.h"
#include "compiler/runtime/core/library.h"

namespace docc::runtime {
namespace {

// The inputs of every external but the first start with the collector. For one that works on a
// container, that and the shape of its items come next.
struct Operands {
  const docc_word* words;

  Collector& collector() const { return *static_cast<Collector*>(words[0].p); }
  Container& container() const { return *At<Container>(words[1].i); }
  ItemShape shape() const { return {static_cast<int>(words[2].i), static_cast<int>(words[3].i)}; }
  int64_t operator[](int k) const { return words[4 + k].i; }
};

// Gives the collector, the address of its budget, and a number that is larger than any address.
// Then come three slots that refer to address zero, over which all blocks are viewed.
int Open(docc_context* context, const docc_word*, docc_word* outputs) {
  Context& own = Context::Of(context);
  auto* collector = new (std::nothrow) Collector(own.blocks);
  if (!collector ||
      !own.blocks.Adopt(collector, [](void* each) { delete static_cast<Collector*>(each); })) {
    delete collector;
    return own.Fail(kOutOfMemory, sizeof(Collector));
  }
  outputs[0].p = collector;
  outputs[1].i = reinterpret_cast<intptr_t>(&collector->budget) / sizeof(int64_t);
  outputs[2].i = int64_t{1} << 56;
  for (int k = 3; k < 9; ++k) outputs[k].p = nullptr;
  return DOCC_OK;
}

template <auto kWork>
int External(docc_context* context, const docc_word* inputs, docc_word* outputs) {
  try {
    kWork(Operands{inputs}, outputs);
    return DOCC_OK;
  } catch (const std::bad_alloc&) {
    return Context::Of(context).Fail(kOutOfMemory);
  }
}

void NewRecord(Operands in, docc_word* out) { out->i = in.collector().Allocate(1, in.shape()); }

void NewList(Operands in, docc_word* out) { out->i = NewContainer(in.collector()); }

void ReserveItems(Operands in, docc_word*) {
  Reserve(in.collector(), in.container(), in.shape(), in[0]);
}

void SpliceItems(Operands in, docc_word*) {
  Splice(in.collector(), in.container(), in.shape(), in[0], in[1], in[2]);
}

void RehashItems(Operands in, docc_word*) { Rehash(in.collector(), in.container(), in.shape()); }

void SortItems(Operands in, docc_word*) {
  Sort(in.container(), in.shape(), *At<Container>(in[0]), in[1], in[2], in[3]);
}

// After the collector come the number of roots, and the roots.
void CollectGarbage(Operands in, docc_word*) {
  in.collector().Collect({&in.words[2].i, static_cast<size_t>(in.words[1].i)});
}

}  // namespace

void ProvideCollections() {
  ProvideExternal("open_heap", Open);
  ProvideExternal("new_record", External<NewRecord>);
  ProvideExternal("new_container", External<NewList>);
  ProvideExternal("reserve", External<ReserveItems>);
  ProvideExternal("splice", External<SpliceItems>);
  ProvideExternal("rehash", External<RehashItems>);
  ProvideExternal("sort", External<SortItems>);
  ProvideExternal("collect", External<CollectGarbage>);
}

}  // namespace docc::runtime
