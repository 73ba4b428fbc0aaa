#include <algorithm>

#include "compiler/analysis/accesses.h"
#include "compiler/analysis/dependence.h"
#include "compiler/analysis/effects.h"
#include "compiler/analysis/layouts.h"
#include "compiler/analysis/products.h"
#include "compiler/ir/writer.h"
#include "compiler/passes/library/passes.h"
#include "compiler/symbolic/linear.h"
#include "compiler/symbolic/prover.h"
#include "compiler/transforms/loops.h"
#include "compiler/transforms/rename.h"

namespace docc {
namespace {

// With more rows, more of the sums beside a triangle go unused. With fewer, the library packs the
// other operand too often.
constexpr int kBlockRows = 48;

Axis AxisOver(const std::string& name, const Expr& begin, const Expr& end) {
  return {MakeCounter(name, begin, end), begin, end};
}

Block Replaced(const Block& block, const Stmt& old, const Block& replacement) {
  Block result;
  for (const Stmt& stmt : block) Append(result, stmt == old ? replacement : Block{stmt});
  return result;
}

// The s for which the term's subscripts depend on `column + s * row`, as they do in a slice that
// starts at a diagonal. That sum is the column of the matrix product.
int64_t Shear(const Expr& term, const Var& row, const Var& column) {
  int64_t shear = 0;
  Walk(term, [&](const Expr& load) {
    if (!load->buffer) return;
    for (const Expr& index : load->args) {
      const Expr down = Slope(index, row), across = Slope(index, column);
      if (down && across && AsInt(down) && (AsInt(across) == 1 || AsInt(across) == -1))
        shear = *AsInt(down) * *AsInt(across);
    }
  });
  return shear;
}

// for i { .. for j { .. for k { c += a[i, k] * b[k, j] } .. } .. }
//   =>   for block { sums = a[block, :] @ b
//                    for i in block { .. for j { .. c += sums[i, j] .. } .. } }
// The block must not write what the sums read. The loops over j and k may be in either order, and
// the bounds of j may depend on i. If the end of k does, as in a factorization, the library
// computes the terms that all rows of the block have, and the loop keeps the rest. A term must be
// one product: split into two sums, `a * b - c * d` would lose accuracy by cancellation.
class Candidate {
 public:
  Candidate(const Stmt& outer, const Stmt& middle, const Stmt& inner, const Effects& effects,
            const BufferSet& declared)
      : outer_(outer),
        middle_(middle),
        inner_(inner),
        rows_(*As<For>(outer)),
        effects_(effects),
        declared_(declared) {}

  bool Match(const Layouts& layouts, const Facts& facts) {
    const For &middle = *As<For>(middle_), &inner = *As<For>(inner_);
    store_ = inner.body.size() == 1 ? As<Store>(inner.body[0]) : nullptr;
    if (!store_ || (store_->reduce != Op::kAdd && store_->reduce != Op::kSum)) return false;
    if (store_->value->type < Type::kF32) return false;
    // In single precision, the library's sums would be visibly less accurate than pairwise ones.
    if (store_->reduce == Op::kSum && store_->value->type == Type::kF32) return false;
    const bool sum_inside = !Uses(store_->indices, inner.var);
    depth_ = sum_inside ? &inner : &middle;
    columns_ = sum_inside ? &middle : &inner;
    if (!sum_inside &&
        std::ranges::any_of(middle.body, [&](auto& s) { return s != inner_ && !As<Let>(s); })) {
      return false;
    }
    Substitution lets;
    for (const Block* block : {&rows_.body, &middle.body}) {
      for (const Stmt& stmt : *block) {
        if (const Let* let = As<Let>(stmt)) lets[let->var] = Substitute(let->value, lets);
      }
    }
    const Expr value = Substitute(store_->value, lets);
    VarSet local = Accesses::Of(rows_.body).vars;
    if (!HasPlainBounds(local)) return false;
    const Expr target = Load(store_->buffer, store_->indices);
    VarSet in_middle = Accesses::Of({middle_}).vars;
    in_middle.erase(inner.var);
    if (!sum_inside && (Uses(target, in_middle) || !IsStrided(target, {inner.var}))) return false;
    local.erase(middle.var);
    local.erase(inner.var);
    auto is_own = [&](const Expr& e) { return e->buffer && declared_.contains(e->buffer); };
    if (Uses(value, local) || Contains(value, is_own)) return false;
    column_ = MakeVar("column", Type::kIndex, Interval{-(Wide{1} << 54), Wide{1} << 54});
    shift_ = Mul(Index(Shear(value, rows_.var, columns_->var)), Ref(rows_.var));
    return column_->range.Contains(Add(Ref(columns_->var), shift_)->range) && Factor(value) &&
           HasOneMovingEnd() && ReadsInBounds(layouts, facts);
  }

  std::optional<Block> Rewrite(int block_rows, const Facts& facts) const {
    const Stmt blocks = StripMine(outer_, Index(block_rows));
    const Stmt& block = As<For>(blocks)->body[0];
    const Expr top = As<For>(block)->begin, bottom = As<For>(block)->end;
    auto hull = [&](const Expr& bound, auto pick) {
      auto at = [&](const Expr& row) {
        return Substitute(Canonical(Add(bound, shift_)), {{rows_.var, row}});
      };
      return pick(at(top), at(Sub(bottom, Index(1))));
    };
    BlockWriter out(inner_->location);
    const Expr left = out.Name("left", hull(columns_->begin, Min));
    const Expr width = out.Name("width", Max(Sub(hull(columns_->end, Max), left), Index(0)));
    const Expr height = out.Name("height", Max(Sub(bottom, top), Index(0)));
    const Expr corner = Canonical(Substitute(depth_->end, {{rows_.var, top}}));
    const Buffer sums = MakeBuffer("sums", store_->value->type, 2);
    out.Add(Alloc{sums, {height, width}});
    const Axis i = AxisOver("i", Index(0), height), j = AxisOver("j", Index(0), width);
    const Axis k = AxisOver("k", depth_->begin, corner);
    const Expr element = Load(sums, {Ref(i.var), Ref(j.var)});
    const Substitution place{{rows_.var, Add(top, Ref(i.var))},
                             {column_, Add(left, Ref(j.var))},
                             {depth_->var, Ref(k.var)}};
    out.Add(Contract{.row = i,
                     .column = j,
                     .inner = k,
                     .c = element,
                     .a = Substitute(term_.a, place),
                     .b = Substitute(term_.b, place),
                     .alpha = term_.alpha,
                     .scaled = term_.Scaled(),
                     .clears = true});
    const Expr sum =
        Load(sums, {Sub(Ref(rows_.var), top), Sub(Add(Ref(columns_->var), shift_), left)});
    const Stmt update =
        MakeStmt(Store{store_->buffer, store_->indices, sum, store_->reduce}, inner_->location);
    const Accesses early = Accesses::Of(out.block()), late = Accesses::Of({block});
    if (DependenceTest(early, late, facts.Inside(*As<For>(blocks))).AnyConflict(Bool(true)))
      return std::nullopt;

    const bool sum_inside = depth_ == As<For>(inner_);
    Block replacement{sum_inside ? update : WithBody(inner_, {update})};
    // Without terms, the program does not touch the element, which may not even exist.
    if (store_->buffer->rank)
      replacement = {MakeStmt(If{Lt(depth_->begin, corner), replacement}, inner_->location)};
    if (Uses(depth_->end, rows_.var)) {
      const Stmt rest =
          WithBounds(sum_inside ? inner_ : middle_, Max(corner, depth_->begin), depth_->end);
      Append(replacement, *Clone({rest}));
    }
    if (sum_inside)
      replacement = {WithBody(middle_, Replaced(As<For>(middle_)->body, inner_, replacement))};
    Block body = Replaced(rows_.body, middle_, replacement);
    out.Add(Block{WithBody(block, std::move(body))});
    return Block{WithBody(blocks, out.block())};
  }

 private:
  bool HasPlainBounds(const VarSet& local) const {
    const Expr growth = Slope(depth_->end, rows_.var);
    return !Uses(depth_->begin, rows_.var) && growth &&
           (AsInt(growth) == 0 || AsInt(growth) == 1) &&
           std::ranges::all_of(std::vector{&rows_, columns_, depth_}, [&](const For* loop) {
             const bool is_short = ConstantDifference(loop->end, loop->begin).value_or(8) < 8;
             return HasModestBounds(*loop) && !is_short && !Uses(loop->begin, local) &&
                    !Uses(loop->end, local);
           });
  }

  bool Factor(const Expr& value) {
    const Var &row = rows_.var, &depth = depth_->var;
    const Expr shifted = Substitute(value, {{columns_->var, Sub(Ref(column_), shift_)}});
    const auto factors = Factors::Of(docc::Rewrite(shifted, Canonical), {row, column_, depth});
    if (!factors || !factors->a->buffer) return false;
    term_ = *factors;
    Expr &a = term_.a, &b = term_.b;
    if (Uses(a, column_)) std::swap(a, b);
    return Uses(a, row) && Uses(a, depth) && !Uses(a, column_) && Uses(b, column_) &&
           Uses(b, depth) && !Uses(b, row);
  }

  // Whether only one bound of the columns depends on the row. Then the longest row of a block
  // covers the columns of all others, so the library reads nothing that the loops would not.
  bool HasOneMovingEnd() const {
    const Expr begin = Slope(Canonical(Add(columns_->begin, shift_)), rows_.var);
    const Expr end = Slope(Canonical(Add(columns_->end, shift_)), rows_.var);
    return begin && end && IsConst(begin) && IsConst(end) && (AsInt(begin) == 0 || AsInt(end) == 0);
  }

  // The library also reads for a row that has no columns, and for the iterations after a failed
  // check. The loops would not, so those reads must be proved in bounds.
  bool ReadsInBounds(const Layouts& layouts, const Facts& facts) const {
    const Facts inside = facts.Inside(rows_).Inside(*depth_);
    const Facts with_column =
        inside.Inside(*columns_).With(Eq(Ref(column_), Add(Ref(columns_->var), shift_)));
    auto is_safe = [&](const Expr& load, const Facts& known) {
      return !(effects_.checks && layouts.MayLackMemory(load->buffer)) &&
             Prove(known, layouts.InBounds(load->buffer, load->args));
    };
    return is_safe(term_.a, inside) &&
           (!effects_.checks || (is_safe(term_.b, with_column) && !term_.alpha->reads_memory));
  }

  const Stmt &outer_, &middle_, &inner_;
  const For& rows_;
  const Effects& effects_;
  const BufferSet& declared_;
  const For *columns_ = nullptr, *depth_ = nullptr;
  const Store* store_ = nullptr;
  Var column_;
  Expr shift_;
  Factors term_;
};

// The pass allocates a matrix of sums. It does so only for a loop that writes a matrix of its own,
// so that the program's memory grows by a small part at most.
bool WritesAMatrix(const For& loop) {
  return std::ranges::any_of(Accesses::Of(loop.body).list, [&](const Access& access) {
    return access.writes && access.buffer->rank > 1 && Uses(access.indices, loop.var);
  });
}

}  // namespace

void PrecomputeProducts(Function& function, const Options& options) {
  Layouts layouts(function);
  function.body = RewriteLoops(
      function.body, Facts::AtEntry(function), [&](const Stmt& outer, const Facts& facts) -> Block {
        const For& loop = *As<For>(outer);
        auto is_nest = [](const Stmt& s) { return As<For>(s) && HasLoop(As<For>(s)->body); };
        if (std::ranges::none_of(loop.body, is_nest)) return {outer};
        const Effects effects = Effects::Of(outer);
        if (effects.exits || effects.opaque || !WritesAMatrix(loop)) return {outer};
        BufferSet declared;
        Walk(loop.body, [&](const Stmt& stmt) {
          if (const Buffer own = DeclaredBuffer(stmt)) declared.insert(own);
        });
        for (const Stmt& middle : loop.body) {
          if (!is_nest(middle)) continue;
          for (const Stmt& inner : As<For>(middle)->body) {
            Candidate candidate(outer, middle, inner, effects, declared);
            if (!As<For>(inner) || !candidate.Match(layouts, facts)) continue;
            if (auto blocks = candidate.Rewrite(options.At(outer).BlockSize(kBlockRows), facts)) {
              options.Note("block-products", outer);
              layouts.Learn(*blocks);
              return *blocks;
            }
          }
        }
        return {outer};
      });
}

}  // namespace docc
