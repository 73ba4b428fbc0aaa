#include "compiler/runtime/collections/externals.h"

#include <algorithm>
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
  // For the others, a count and so many words come next.
  std::span<const int64_t> list() const { return {&words[2].i, static_cast<size_t>(words[1].i)}; }
};

// Gives the collector, the address of its budget, a number that is larger than any address, and
// `outside`.
int Open(docc_context* context, const docc_word*, docc_word* outputs) try {
  Collector& collector = Collector::Of(Context::Of(context));
  outputs[0].p = &collector;
  outputs[1].i = reinterpret_cast<intptr_t>(&collector.budget) / sizeof(int64_t);
  outputs[2].i = int64_t{1} << 56;
  outputs[3].i = collector.outside;
  return DOCC_OK;
} catch (const std::bad_alloc&) {
  return Context::Of(context).Fail(kOutOfMemory);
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

void NewFullList(Operands in, docc_word* out) {
  out->i = NewContainer(in.collector(), in.shape(), in[0]);
}

void ReserveItems(Operands in, docc_word*) {
  Reserve(in.collector(), in.container(), in.shape(), in[0]);
}

void SpliceItems(Operands in, docc_word*) {
  Splice(in.collector(), in.container(), in.shape(), in[0], in[1], in[2]);
}

// What follows is a string, or else zero and one code point.
void AppendText(Operands in, docc_word* out) {
  const Container* right = At<Container>(in[0]);
  const int64_t code = in[1];
  out->i = Appended(
      in.collector(), in.container(),
      right ? std::span<const int64_t>(At(right->items), right->used) : std::span(&code, 1));
}

// The function's own statements start now. Before, it has finished the copies of its caller's
// dicts and tables.
void NoteStart(Operands in, docc_word*) { in.collector().start = std::chrono::steady_clock::now(); }

void RehashItems(Operands in, docc_word*) { Rehash(in.collector(), in.container(), in.shape()); }

void SortItems(Operands in, docc_word*) {
  Sort(in.container(), in.shape(), *At<Container>(in[0]), in[1], in[2], in[3]);
}

// With a NaN there is no order, and the result depends on each step of the host's algorithm.
int SortAsHost(docc_context* context, const docc_word* inputs, docc_word*) try {
  const Operands in{inputs};
  std::vector<uint32_t> positions(in.container().used);
  const docc_word* keys = At<docc_word>(At<Container>(in[0])->items);
  if (!Context::Of(context).host->Order(keys, in[1], in[2], in[3], positions))
    return Context::Of(context).Fail(kHostFailed);
  Permute(in.container(), in.shape(), positions);
  return DOCC_OK;
} catch (const std::bad_alloc&) {
  return Context::Of(context).Fail(kOutOfMemory);
}

void CollectGarbage(Operands in, docc_word*) { in.collector().Collect(in.list()); }

void HoldRoots(Operands in, docc_word*) {
  for (const Reference root : in.list()) in.collector().held.push_back(root);
}

void DropRoots(Operands in, docc_word*) {
  in.collector().held.resize(in.collector().held.size() - in.words[1].i);
}

// The list has an array's extents and strides, and a slot follows it. The block gets the slot
// first.
void KeepArray(Operands in, docc_word* out) {
  const std::span<const int64_t> sizes = in.list();
  out->i = in.collector().Allocate(1, {static_cast<int>(2 + sizes.size()), 0});
  std::ranges::copy(sizes, std::copy_n(sizes.data() + sizes.size(), 2, At(out->i)));
  in.collector().Own(out->i);
}

// Gives the words of such a block, whose number follows its address. For address zero they are
// zero.
void ViewArray(Operands in, docc_word* out) {
  const Reference block = in.words[1].i;
  for (int k = 0; k < in.words[2].i; ++k) out[k].i = block ? At(block)[k] : 0;
  Retain(out->p);
}

// These two take the address of a field in bytes, and its size.
void LoadField(Operands in, docc_word* out) {
  const void* field = in.words[1].p;
  out->i = in.words[2].i == 4 ? *static_cast<const uint32_t*>(field)
                              : *static_cast<const int64_t*>(field);
}

void StoreField(Operands in, docc_word*) {
  if (in.words[2].i == 4) {
    *static_cast<uint32_t*>(in.words[1].p) = in.words[3].i;
  } else {
    *static_cast<docc_word*>(in.words[1].p) = in.words[3];
  }
}

}  // namespace

void ProvideCollections() {
  ProvideExternal("load_field", External<LoadField>);
  ProvideExternal("store_field", External<StoreField>);
  ProvideExternal("open_heap", Open);
  ProvideExternal("new_record", External<NewRecord>);
  ProvideExternal("new_container", External<NewList>);
  ProvideExternal("new_full_container", External<NewFullList>);
  ProvideExternal("reserve", External<ReserveItems>);
  ProvideExternal("splice", External<SpliceItems>);
  ProvideExternal("append_text", External<AppendText>);
  ProvideExternal("note_start", External<NoteStart>);
  ProvideExternal("rehash", External<RehashItems>);
  ProvideExternal("sort", External<SortItems>);
  ProvideExternal("sort_as_host", SortAsHost);
  ProvideExternal("collect", External<CollectGarbage>);
  ProvideExternal("hold", External<HoldRoots>);
  ProvideExternal("drop", External<DropRoots>);
  ProvideExternal("keep_array", External<KeepArray>);
  ProvideExternal("view_array", External<ViewArray>);
}

}  // namespace docc::runtime
