// What blocks touch, buffer by buffer: the sum of what their statements declare in ir/effects.h.
#pragma once

#include "compiler/ir/walk.h"

namespace docc {

struct Effects {
  BufferSet reads;
  BufferSet writes;
  BufferSet mentions;   // Read, written or with their address taken.
  VarSet vars;          // Used.
  int checks = 0;       // Its distinct failures, or more for calls.
  bool exits = false;   // May jump to a scope outside.
  bool opaque = false;  // May touch any array, as through a slot or a call of the host.

  static Effects Of(const Block& block);
  static Effects Of(const Stmt& stmt) { return Of(Block{stmt}); }

  void Add(const Effects& other);
  bool MayWrite(const Buffer& buffer) const;
  // Whether these effects may change the value of `e`.
  bool Disturbs(const Expr& e) const;
  // Whether one writes memory that the other reads or writes.
  bool ConflictsWith(const Effects& other) const;
};

// The buffers whose address is taken by a view, a slot or a call. Their loads and stores are not
// all that happens to their memory.
BufferSet AddressTaken(const Block& block);
// Whether the block has a view, a bind or a call.
bool TakesAddresses(const Block& block);

// The scalars that the block adds into with kSum. Each has a compensation term in generated code.
BufferSet AccurateSums(const Block& block);

bool Reads(const Expr& e, const Buffer& buffer);
bool Mentions(const Stmt& stmt, const Buffer& buffer);

}  // namespace docc
