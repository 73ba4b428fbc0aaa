// Transformations of loop nests. Each returns nothing where it would change the result; whether it
// pays is for the passes to say.
#pragma once

#include <optional>

#include "compiler/analysis/layouts.h"
#include "compiler/ir/facts.h"
#include "compiler/ir/walk.h"

namespace docc {

// for i { A(i) }; for j { B(j) }   =>   for i { A(i); B(i + shift) }
// The loops must be equally long.
std::optional<Stmt> Fuse(const Stmt& first, const Stmt& second, const Facts& facts);

// for i { for j { A } }   =>   for j { for i { A } }
std::optional<Stmt> Interchange(const Stmt& outer, const Facts& facts);

// for i in b .. e { A(i) }   =>   for k in 0 .. e - b { A(e - 1 - k) }
std::optional<Stmt> Reverse(const Stmt& loop, const Facts& facts);

// for i { a[p] += x; check c; a[q] += y }   =>   for i { check c; a[p] += x; a[q] += y }
// The loop must only reduce into these arrays. Their stores move as far down as dependences allow.
Stmt WithUpdatesLast(const Stmt& loop, const BufferSet& arrays);

struct Isolation {
  Block before;  // With the arrays that carry values from one of the loops to the next.
  Stmt loop;
  Block after;
};

// for i { t = A; B(t); C(t) }   =>   for i { t[i] = A }; for i { B(t[i]) }; for i { C(t[i]) }
// Loop fission around B, the statement at `position`. A buffer that passes values between the new
// loops gains a dimension, and may then have `max_rank` at most.
std::optional<Isolation> Isolate(const Stmt& loop, size_t position, int max_rank,
                                 const Facts& facts);

// for i { A }   =>   for block { for i in the block's `size` iterations { A } }
// This is always legal, given modest bounds and a positive size.
Stmt StripMine(const Stmt& loop, const Expr& size);

// for i { for j { A(i, j) } }   =>   for i by 2 { for j { A(i, j); A(i + 1, j) } }
// The iterations must be independent. Those left over in the last group run one after another.
std::optional<Stmt> UnrollAndJam(const Stmt& loop, int count);

// for i { let x; for j { A } }   =>   for i { for j { let x; A } }, or else the loop as it is.
Stmt WithLetsInside(const Stmt& loop);
// for i { let x = e; for j { A(x) } }   =>   for i { for j { A(e) } }, for floats.
std::optional<Stmt> WithLetsSubstituted(const Stmt& loop);

// for i in 0 .. 2 { A(i) }   =>   A(0); A(1)
std::optional<Block> Unroll(const Stmt& loop);

// for i in 0 .. n { for j in 0 .. m { a[i, j] } }   =>   for k in 0 .. n * m { a[0, k] }
// The subscripts of the result name the right addresses, but would mislead dependence analysis
// of any loop around it.
std::optional<Stmt> Coalesce(const Stmt& outer, const Layouts& layouts, const Facts& facts);

}  // namespace docc
