#include "compiler/codegen/c/vector_loop.h"

#include <algorithm>

#include "compiler/analysis/accesses.h"
#include "compiler/analysis/cost.h"
#include "compiler/analysis/dependence.h"
#include "compiler/analysis/effects.h"
#include "compiler/codegen/c/probes.h"
#include "compiler/codegen/c/vector_values.h"
#include "compiler/ir/errors.h"

namespace docc {
namespace {

using std::string;
using std::to_string;

// In a body with checks, a `while` loop gives way to the scalar tail after this many iterations. A
// later lane may loop forever, while an earlier one waits to reach a check that would fail.
constexpr int kPatience = 1 << 20;

// A step is one iteration of the vector loop. If that is unrolled, a step has several vectors,
// called copies, and each statement is written once for each copy.
class VectorLoop {
 public:
  VectorLoop(const For& loop, Simd& simd, Unit& unit, Code& code,
             const std::function<void(const string&)>& poll)
      : loop_(loop),
        poll_(poll),
        simd_(simd),
        unit_(unit),
        code_(code),
        scalar_(unit),
        values_(loop, simd, unit, code),
        effects_(Effects::Of(loop.body)),
        // Unless masked, lanes that have left a loop may reach values on which math functions are
        // slow.
        idle_lanes_matter_(values_.lanes().Diverges() && Cost(loop.body) > kCostlyBody) {}

  bool Write(const string& end) {
    if (effects_.checks) failed_ = unit_.names.Fresh("replay");
    const string counter = unit_.names(loop_.var), lanes = to_string(simd_.lanes());
    const int unroll = loop_.cpu().unroll;
    const bool masked = loop_.cpu().masked;
    code_.Open(masked ? "" : Fill("if ($0 - $1 >= $2)", {end, counter, lanes}));
    for (const auto& [scalar, op] : values_.reductions()) {
      const string identity = simd_.Splat(scalar->type, scalar_(Identity(op, scalar->type)));
      for (int k = 0; k < unroll; ++k)
        values_.Declare(scalar->type, values_.Name(scalar, k), identity);
    }
    if (unroll > 1) WriteSteps(end, unroll);
    if (unroll == 1 && MayRepeatIterations()) {
      // The assignment comes between the two loops' headers. Without it, gcc merges the loops and
      // finds no induction variable.
      code_.Open(Fill("if ($0 - $1 >= $2) while ($1 < $0)", {end, counter, lanes}));
      code_.Line(Fill("$1 = $1 < $0 - $2 ? $1 : $0 - $2;", {end, counter, lanes}));
      WriteSteps(end, 1);
      code_.Close();
    } else if (unroll == 1 || !masked) {
      WriteSteps(end, 1);
    }
    if (masked) {
      code_.Open(Fill("for (; $1 < $0; $1 += $2)", {end, counter, lanes}));
      WriteStep({{0, values_.Temporary(Type::kBool, simd_.FirstLanes(end + " - " + counter))}});
      code_.Close();
    }
    for (const auto& [scalar, op] : values_.reductions()) Finish(scalar, op, unroll);
    code_.Close();
    if (!failed_.empty()) code_.Line(failed_ + ":;");
    return masked;
  }

 private:
  using Copies = std::vector<Copy>;

  // An open scope or branch, with the masks of the lanes that are still active in it.
  struct Region {
    std::optional<int> label;
    Copies copies;
  };

  // Whether running an iteration twice is harmless. If so, the last vector can end at the last
  // iteration, and overlap the one before it.
  bool MayRepeatIterations() const {
    return !effects_.checks && !HasLoop(loop_.body) &&
           std::ranges::none_of(effects_.reads, [&](const Buffer& read) {
             return !values_.lanes().IsPrivate(read) && effects_.MayWrite(read);
           });
  }

  void WriteSteps(const string& end, int count) {
    code_.Open(Fill(HasModestBounds(loop_) || loop_.cpu().masked
                        ? "for (; $1 <= $0 - $2; $1 += $2)"
                        : "for (; $0 - $1 >= $2; $1 += $2)",
                    {end, unit_.names(loop_.var), to_string(count * simd_.lanes())}));
    Copies copies;
    for (int k = 0; k < count; ++k) copies.push_back({k});
    WriteStep(copies);
    code_.Close();
  }

  void WriteStep(const Copies& copies) {
    if (HasLoop(loop_.body)) poll_("8");
    regions_ = {{std::nullopt, copies}};
    if (HasLoop(loop_.body)) CountLevel(loop_.body);
    Write(loop_.body);
  }

  static bool IsPlainLoop(const Stmt& stmt) {
    return As<For>(stmt) && !HasLoop(As<For>(stmt)->body) && !Effects::Of(stmt).exits;
  }

  // For the profiler, counts `each` operations for every lane, inactive ones too.
  void Count(const Expr& each) {
    if (!unit_.options.probes.clocks) return;
    WriteCount(Mul(each, Number(Type::kF64, simd_.lanes() * copies().size())), unit_, code_);
  }

  // Counts the operations of one iteration of a loop's body, without the loops in it.
  void CountLevel(const Block& body) {
    if (!unit_.options.probes.clocks) return;
    auto without_loops = [](const Stmt& s) {
      return As<For>(s) || As<Repeat>(s) ? Block{} : Block{s};
    };
    Count(Arithmetic(Rewrite(body, without_loops)));
  }

  const Copies& copies() const { return regions_.back().copies; }

  string AnyLane() {
    return simd_.Any(Join(std::ssize(copies()), [&](int k) { return copies()[k].mask; }, " | "));
  }

  // Reduces the lanes of the vector `all` to a scalar, with the root operation of `pair`.
  string CombineLanes(const Expr& pair, string all) {
    const Type type = pair->type;
    if (type == Type::kBool && pair->op == Op::kOr) return simd_.Any(all);
    if (type == Type::kBool && pair->op == Op::kAnd) return "!" + simd_.Any("~" + all);
    for (int half = simd_.lanes() / 2; half > 0; half /= 2) {
      const string other = simd_.Shuffle(type, all, all, [&](int l) { return l ^ half; });
      all = values_.Temporary(type, simd_.Operation(pair, {all, other}));
    }
    return simd_.Lane(type, all, 0);
  }

  // Reduces an accumulator's copies and then its lanes, pairwise, and combines that into the
  // scalar.
  void Finish(const Buffer& scalar, Op op, int count) {
    const Type type = scalar->type;
    const Expr pair = Apply(op, {Ref(MakeVar("", type)), Ref(MakeVar("", type))});
    std::vector<string> items;
    for (int k = 0; k < count; ++k) items.push_back(values_.Name(scalar, k));
    for (int half = count / 2; half > 0; half /= 2) {
      for (int k = 0; k < half; ++k) items[k] = simd_.Operation(pair, {items[k], items[k + half]});
    }
    const Var total = MakeVar("total", type);
    const string value = CombineLanes(pair, values_.Temporary(type, items[0]));
    code_.Line(Fill("$0 $1 = $2;", {ValueType(type), unit_.names(total), value}));
    code_.Line(scalar_.Statement(Store{scalar, {}, Ref(total), op}));
  }

  static string Within(const string& condition, const Copy& copy) {
    return copy.mask.empty() ? condition : "(" + copy.mask + " & " + condition + ")";
  }

  void Write(const Check& check) {
    std::vector<string> failing;
    for (const Copy& copy : copies())
      failing.push_back(Within("~" + values_.Value(check.condition, copy), copy));
    code_.Line(Fill("if (unlikely($0)) goto $1;", {simd_.Any(Join(failing, " | ")), failed_}));
  }

  // Whether to branch around the block when no lane is active. That saves time for a costly block,
  // and is needed for inner loops and for loads that all lanes share, which have no mask.
  bool NeedsAnActiveLane(const Block& block) const {
    return Cost(block) > kCostlyBody || Contains(block, [&](const Stmt& stmt) {
             bool shared_load = false;
             ForEachExpr(stmt, [&](const Expr& e) {
               shared_load |= Contains(e, [&](const Expr& p) {
                 return p->buffer && p->buffer->rank && !values_.lanes().Varies(p);
               });
             });
             return shared_load || As<For>(stmt) || As<Repeat>(stmt);
           });
  }

  // Opens a scope or branch, whose active lanes are the current ones for which `condition` holds.
  void Enter(std::optional<int> label, const std::function<string(int)>& condition) {
    Copies inside;
    for (const Copy& copy : copies()) {
      inside.push_back(
          {copy.number, values_.Temporary(Type::kBool, Within(condition(copy.number), copy))});
    }
    regions_.push_back({label, std::move(inside)});
  }

  void Write(const If& branch) {
    if (!values_.lanes().Varies(branch.condition)) {
      code_.Open("if (" + scalar_(branch.condition) + ")");
      Write(branch.then_body);
      code_.Else();
      Write(branch.else_body);
      return code_.Close();
    }
    std::vector<string> conditions;
    for (const Copy& copy : copies())
      conditions.push_back(values_.Temporary(Type::kBool, values_.Value(branch.condition, copy)));
    for (const Block* arm : {&branch.then_body, &branch.else_body}) {
      if (arm->empty()) continue;
      Enter(std::nullopt,
            [&](int k) { return (arm == &branch.then_body ? "" : "~") + conditions[k]; });
      code_.Open(NeedsAnActiveLane(*arm) ? "if (" + AnyLane() + ")" : "");
      Write(*arm);
      code_.Close();
      regions_.pop_back();
    }
  }

  // Clears the active lanes in every mask from the exited scope inwards. The innermost mask comes
  // last, as it says which lanes those are.
  void Write(const Exit& exit) {
    for (auto region = std::ranges::find(regions_, exit.label, &Region::label);
         region != regions_.end(); ++region) {
      for (const Copy& copy : copies())
        code_.Line(Fill("$0 &= ~$1;", {region->copies[copy.number].mask, copy.mask}));
    }
  }

  void WriteLoop(const Stmt& stmt) {
    const For* loop = As<For>(stmt);
    const Block& body = loop ? loop->body : As<Repeat>(stmt)->body;
    if (unit_.options.probes.clocks && IsPlainLoop(stmt)) Count(Arithmetic({stmt}));
    if (loop) {
      code_.Line("fuel -= " + scalar_(Max(Length(*loop), Index(0))) + ";");
      code_.Open(Fill("for (i64 $0 = $1; $0 < $2; ++$0)",
                      {unit_.names(loop->var), scalar_(loop->begin), scalar_(loop->end)}));
    } else if (effects_.checks) {
      code_.Open("for (int rounds = 0;; ++rounds)");
      code_.Line(Fill("if (unlikely(rounds > $0)) goto $1;", {to_string(kPatience), failed_}));
    } else {
      code_.Open("for (;;)");
    }
    if (!loop || !EndsSoon(*loop)) poll_("8");
    if (!IsPlainLoop(stmt)) CountLevel(body);
    Write(body);
    if (Effects::Of(body).exits) code_.Line("if (!" + AnyLane() + ") break;");
    code_.Close();
  }

  void Write(const Store& store) {
    if (values_.WriteBools(store, copies())) return;
    for (const Copy& copy : copies()) {
      // A store under the mask of the scalar's declaration needs no blend, as nothing reads the
      // inactive lanes.
      const auto declared = declared_under_.find(values_.Name(store.buffer, copy.number));
      values_.Write(
          store, copy,
          idle_lanes_matter_ || declared == declared_under_.end() || declared->second != copy.mask);
    }
  }

  void Write(const Stmt& stmt) {
    if (const Let* let = As<Let>(stmt); let && !values_.lanes().Varies(let->value)) {
      code_.Line(Fill("$0 $1 = $2;",
                      {ValueType(let->var->type), unit_.names(let->var), scalar_(let->value)}));
    } else if (let) {
      for (const Copy& copy : copies()) {
        values_.Declare(let->var->type, values_.Name(let->var, copy.number),
                        values_.Value(let->value, copy));
      }
    } else if (const Alloc* alloc = As<Alloc>(stmt)) {
      for (const Copy& copy : copies()) {
        const string name = values_.Name(alloc->buffer, copy.number);
        values_.Declare(alloc->buffer->type, name, "{0}");
        declared_under_[name] = copy.mask;
      }
    } else if (const Store* store = As<Store>(stmt)) {
      Write(*store);
    } else if (const Check* check = As<Check>(stmt)) {
      Write(*check);
    } else if (const If* branch = As<If>(stmt)) {
      Write(*branch);
    } else if (As<For>(stmt) || As<Repeat>(stmt)) {
      WriteLoop(stmt);
    } else if (const Scope* scope = As<Scope>(stmt)) {
      code_.Open();
      Enter(scope->label, [&](int) { return simd_.Splat(Type::kBool, "1"); });
      Write(scope->body);
      regions_.pop_back();
      code_.Close();
    } else if (const Exit* exit = As<Exit>(stmt)) {
      Write(*exit);
    } else {
      throw InternalError("a vectorized loop holds a statement that has no vector form");
    }
  }

  void Write(const Block& block) {
    int opened = 0;
    for (auto at = block.begin(); at != block.end(); ++at) {
      WriteLineMark((*at)->location, unit_, code_);
      const Store *store = As<Store>(*at),
                  *next = at + 1 == block.end() ? nullptr : As<Store>(at[1]);
      if (store && next && copies()[0].mask.empty() && values_.AreHalves(*store, *next)) {
        // An in-place update of a pair reads its operands in Lets just before the stores. Those can
        // be substituted only if there is one copy, as another copy's stores could change what they
        // read.
        Substitution lets;
        for (auto back = at; copies().size() == 1 && back != block.begin() && As<Let>(back[-1]);
             --back)
          lets[As<Let>(back[-1])->var] = As<Let>(back[-1])->value;
        for (const Copy& copy : copies()) values_.WriteHalves(*store, *next, copy.number, lets);
        ++at;
        continue;
      }
      Write(*at);
      if (!store && Effects::Of(*at).exits && NeedsAnActiveLane(Block(at + 1, block.end()))) {
        code_.Open("if (" + AnyLane() + ")");
        ++opened;
      }
    }
    for (; opened; --opened) code_.Close();
  }

  const For& loop_;
  const std::function<void(const string&)>& poll_;
  Simd& simd_;
  Unit& unit_;
  Code& code_;
  ScalarText scalar_;
  VectorValues values_;
  const Effects effects_;
  const bool idle_lanes_matter_;
  std::vector<Region> regions_;
  std::map<string, string> declared_under_;  // The mask at each scalar copy's declaration.
  string failed_;                            // The label that a failed check jumps to.
};

bool HasUnitStride(const Buffer& array, const std::vector<Expr>& indices, const For& loop,
                   const Unit& unit) {
  if (std::ranges::any_of(indices, &ExprNode::reads_memory)) return false;
  const Expr step = unit.layouts.Step(array, indices, loop.var);
  return step && AsInt(step) == 1;
}

}  // namespace

std::optional<string> StepsToAlignment(const For& loop, Unit& unit) {
  if (loop.cpu().lanes == 1 || HasLoop(loop.body) || !Reductions(loop).empty() ||
      Cost(loop.body) > kCostlyBody) {
    return std::nullopt;
  }
  const Accesses accesses = Accesses::Of(loop.body);
  for (const Access& a : accesses.list) {
    if (!a.writes || a.conditional || !a.buffer->rank ||
        Uses(Load(a.buffer, a.indices), accesses.vars) ||
        !HasUnitStride(a.buffer, a.indices, loop, unit)) {
      continue;
    }
    return Fill("(i64)(-(u64)&$0 / $1 % $2)",
                {ScalarText(unit).Element(a.buffer, a.indices), to_string(ByteSize(a.buffer->type)),
                 to_string(loop.cpu().lanes)});
  }
  return std::nullopt;
}

void WriteLongFill(const For& loop, const string& end, Unit& unit, Code& code) {
  // From here on the C library uses string instructions, which need not read a line to replace it.
  constexpr int kLongFill = 4096;
  const Store* store = loop.body.size() == 1 ? As<Store>(loop.body[0]) : nullptr;
  if (!store || store->reduce || loop.cpu().lanes == 1 || MaxLength(loop) < kLongFill ||
      !store->buffer->rank || ByteSize(store->buffer->type) != 1 || store->value->reads_memory ||
      Uses(store->value, loop.var) || !HasUnitStride(store->buffer, store->indices, loop, unit)) {
    return;
  }
  const ScalarText text(unit);
  code.Line(Fill("if ($1 - $0 >= $2) __builtin_memset(&$3, $4, $1 - $0), $0 = $1;",
                 {unit.names(loop.var), end, to_string(kLongFill),
                  text.Element(store->buffer, store->indices), text(store->value)}));
}

bool WriteVectorSteps(const For& loop, const string& end, Simd& simd, Unit& unit, Code& code,
                      const std::function<void(const string&)>& poll) {
  return VectorLoop(loop, simd, unit, code, poll).Write(end);
}

}  // namespace docc
