#include "compiler/codegen/vector_loop.h"

#include "compiler/analysis/cost.h"
#include "compiler/analysis/dependence.h"
#include "compiler/analysis/lanes.h"
#include "compiler/codegen/scalar.h"
#include "compiler/ir/errors.h"

namespace docc {
namespace {

using std::string;
using std::to_string;

// A branch that costs more than this is skipped when no lane takes it.
constexpr int kCostWorthSkipping = 30;

// Each statement is written once for each of the vectors in a step, which are called copies.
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
        lanes_(loop, unit.layouts),
        reductions_(Reductions(loop)) {}

  void Write(const string& end) {
    const string counter = unit_.names(loop_.var), lanes = to_string(simd_.lanes());
    const int unroll = loop_.schedule.unroll;
    code_.Open(Fill("if ($0 - $1 >= $2)", {end, counter, lanes}));
    for (const auto& [scalar, op] : reductions_) {
      const string identity = simd_.Splat(scalar->type, scalar_(Identity(op, scalar->type)));
      for (int k = 0; k < unroll; ++k) Declare(scalar->type, Name(scalar, k), identity);
    }
    for (copies_ = unroll; copies_ > 0; copies_ = copies_ > 1) {
      code_.Open(Fill("for (; $1 <= $0 - $2; $1 += $2)",
                      {end, counter, to_string(copies_ * simd_.lanes())}));
      if (HasLoop(loop_.body)) poll_("8");
      masks_.assign(copies_, "");
      Write(loop_.body);
      code_.Close();
    }
    for (const auto& [scalar, op] : reductions_) Finish(scalar, op, unroll);
    code_.Close();
    if (!failed_.empty()) code_.Line(failed_ + ":;");
  }

 private:
  template <typename T>
  string Name(const T& named, int copy) {
    return unit_.names(named) + to_string(copy);
  }

  void Declare(Type type, const string& name, const string& value) {
    code_.Line(simd_.TypeName(type) + " " + name + " = " + value + ";");
  }

  string Temporary(Type type, const string& value) {
    const string name = unit_.names.Fresh("v");
    Declare(type, name, value);
    return name;
  }

  // Combines the copies and then the lanes of an accumulator in pairs.
  void Finish(const Buffer& scalar, Op op, int copies) {
    const Type type = scalar->type;
    const Expr pair = Apply(op, {Ref(MakeVar("", type)), Ref(MakeVar("", type))});
    auto fold = [&](int count, const auto& item, const auto& combine) {
      std::vector<string> items;
      for (int i = 0; i < count; ++i) items.push_back(item(i));
      for (int half = count / 2; half > 0; half /= 2) {
        for (int i = 0; i < half; ++i) items[i] = combine({items[i], items[i + half]});
      }
      return items[0];
    };
    const string all =
        Temporary(type, fold(
                            copies, [&](int k) { return Name(scalar, k); },
                            [&](std::vector<string> two) { return simd_.Operation(pair, two); }));
    const Var total = MakeVar("total", type);
    code_.Line(Fill("$0 $1 = $2;",
                    {ValueType(type), unit_.names(total),
                     fold(
                         simd_.lanes(), [&](int l) { return simd_.Lane(type, all, l); },
                         [&](std::vector<string> two) { return scalar_.Operation(pair, two); })}));
    code_.Line(scalar_.Statement(Store{scalar, {}, Ref(total), op}));
  }

  bool IsInLanes(const Buffer& buffer) const {
    return lanes_.IsPrivate(buffer) || reductions_.contains(buffer);
  }

  string Value(const Expr& e, int copy) {
    if (e->buffer && IsInLanes(e->buffer)) return Name(e->buffer, copy);
    const bool reads_accumulator = Contains(
        e, [&](const Expr& part) { return part->buffer && reductions_.contains(part->buffer); });
    if (!lanes_.Varies(e) && !reads_accumulator) return simd_.Splat(e->type, scalar_(e));
    if (e->var == loop_.var) {
      const string steps =
          simd_.FromLanes(e->type, [&](int l) { return to_string(copy * simd_.lanes() + l); });
      return "(" + simd_.Splat(e->type, scalar_(e)) + " + " + steps + ")";
    }
    if (e->var) return Name(e->var, copy);
    if (e->buffer) return LoadLanes(e, copy);
    std::vector<string> operands;
    for (const Expr& arg : e->args) operands.push_back(Value(arg, copy));
    return simd_.Operation(e, operands);
  }

  // Where the lanes of an access lie.
  struct Place {
    int direction;  // 1 or -1 where they are adjacent, else 0.
    std::function<string(int)> element;
  };

  Place Locate(const Buffer& array, const std::vector<Expr>& indices, int copy) {
    const string name = unit_.names(array);
    const Expr offset = unit_.layouts.Offset(array, indices);
    const Expr step = lanes_.Step(array, indices);
    if (!step) {
      const string offsets = Temporary(Type::kIndex, Value(offset, copy));
      return {0, [=](int l) { return Fill("$0[$1[$2]]", {name, offsets, to_string(l)}); }};
    }
    const int64_t known = AsInt(step).value_or(0);
    return {std::abs(known) == 1 ? static_cast<int>(known) : 0, [=, this](int l) {
              return name + "[" + scalar_(Add(offset, Mul(step, Index(copy * simd_.lanes() + l)))) +
                     "]";
            }};
  }

  string LoadLanes(const Expr& load, int copy) {
    const Place place = Locate(load->buffer, load->args, copy);
    const string& mask = masks_[copy];
    if (place.direction > 0) return simd_.Load(load->type, "&" + place.element(0), mask);
    if (place.direction < 0) {
      const string first = "&" + place.element(simd_.lanes() - 1);
      return simd_.Reverse(load->type, simd_.Load(load->type, first, Reversed(mask)));
    }
    return simd_.FromLanes(load->type, [&](int l) {
      const string element =
          load->type == Type::kBool ? "(" + place.element(l) + " != 0)" : place.element(l);
      return mask.empty() ? element : Fill("($0[$1] ? $2 : 0)", {mask, to_string(l), element});
    });
  }

  string Reversed(const string& mask) {
    return mask.empty() ? mask : simd_.Reverse(Type::kBool, mask);
  }

  void Write(const Store& store, int copy) {
    const Type type = store.buffer->type;
    const string& mask = masks_[copy];
    const Expr element = Load(store.buffer, store.indices);
    const string value = Value(
        store.reduce ? Combined(store, element, unit_.options.fuse_multiply_add) : store.value,
        copy);
    if (IsInLanes(store.buffer)) {
      const string name = Name(store.buffer, copy);
      return code_.Line(name + " = " +
                        (mask.empty() ? value : simd_.Select(type, mask, value, name)) + ";");
    }
    const Place place = Locate(store.buffer, store.indices, copy);
    if (place.direction > 0)
      return code_.Line(simd_.Store(type, "&" + place.element(0), mask, value));
    if (place.direction < 0) {
      const string first = "&" + place.element(simd_.lanes() - 1);
      return code_.Line(simd_.Store(type, first, Reversed(mask), simd_.Reverse(type, value)));
    }
    const string vector = Temporary(type, value);
    for (int l = 0; l < simd_.lanes(); ++l) {
      const string test = mask.empty() ? "" : Fill("if ($0[$1]) ", {mask, to_string(l)});
      code_.Line(test + place.element(l) + " = " + simd_.Lane(type, vector, l) + ";");
    }
  }

  string Within(const string& condition, int copy) const {
    return masks_[copy].empty() ? condition : "(" + masks_[copy] + " & " + condition + ")";
  }

  void Write(const Check& check) {
    if (failed_.empty()) failed_ = unit_.names.Fresh("replay");
    auto failing = [&](int k) { return Within("~" + Value(check.condition, k), k); };
    code_.Line(
        Fill("if (unlikely($0)) goto $1;", {simd_.Any(Join(copies_, failing, " | ")), failed_}));
  }

  // Loads that all lanes share, and inner loops, are safe only if some lane takes the branch.
  bool NeedsAnActiveLane(const Block& block) const {
    int cost = 0;
    return Contains(block, [&](const Stmt& stmt) {
      bool shared_load = false;
      ForEachExpr(stmt, [&](const Expr& e) {
        cost += Cost(e);
        shared_load |= Contains(
            e, [&](const Expr& p) { return p->buffer && p->buffer->rank && !lanes_.Varies(p); });
      });
      return shared_load || As<For>(stmt) || cost > kCostWorthSkipping;
    });
  }

  void Write(const If& branch) {
    if (!lanes_.Varies(branch.condition)) {
      code_.Open("if (" + scalar_(branch.condition) + ")");
      Write(branch.then_body);
      code_.Else();
      Write(branch.else_body);
      return code_.Close();
    }
    std::vector<string> conditions;
    for (int k = 0; k < copies_; ++k)
      conditions.push_back(Temporary(Type::kBool, Value(branch.condition, k)));
    for (const auto& [arm, sign] :
         {std::pair{&branch.then_body, ""}, std::pair{&branch.else_body, "~"}}) {
      if (arm->empty()) continue;
      std::vector<string> masks;
      for (int k = 0; k < copies_; ++k)
        masks.push_back(Temporary(Type::kBool, Within(sign + conditions[k], k)));
      code_.Open(NeedsAnActiveLane(*arm) ? "if (" + simd_.Any(Join(masks, " | ")) + ")" : "");
      std::swap(masks, masks_);
      Write(*arm);
      std::swap(masks, masks_);
      code_.Close();
    }
  }

  void Write(const Block& block) {
    for (const Stmt& stmt : block) {
      if (const Let* let = As<Let>(stmt); let && !lanes_.Varies(let->value)) {
        code_.Line(Fill("$0 $1 = $2;",
                        {ValueType(let->var->type), unit_.names(let->var), scalar_(let->value)}));
      } else if (let) {
        for (int k = 0; k < copies_; ++k)
          Declare(let->var->type, Name(let->var, k), Value(let->value, k));
      } else if (const Alloc* alloc = As<Alloc>(stmt)) {
        for (int k = 0; k < copies_; ++k)
          Declare(alloc->buffer->type, Name(alloc->buffer, k), "{0}");
      } else if (const Store* store = As<Store>(stmt)) {
        for (int k = 0; k < copies_; ++k) Write(*store, k);
      } else if (const Check* check = As<Check>(stmt)) {
        Write(*check);
      } else if (const If* branch = As<If>(stmt)) {
        Write(*branch);
      } else if (const For* inner = As<For>(stmt)) {
        code_.Line("fuel -= " + scalar_(Max(Sub(inner->end, inner->begin), Index(0))) + ";");
        code_.Open(Fill("for (i64 $0 = $1; $0 < $2; ++$0)",
                        {unit_.names(inner->var), scalar_(inner->begin), scalar_(inner->end)}));
        if (!EndsSoon(*inner)) poll_("8");
        Write(inner->body);
        code_.Close();
      } else {
        throw InternalError("a vectorized loop holds a statement that has no vector form");
      }
    }
  }

  const For& loop_;
  const std::function<void(const string&)>& poll_;
  Simd& simd_;
  Unit& unit_;
  Code& code_;
  ScalarText scalar_;
  Lanes lanes_;
  std::map<Buffer, Op, ById> reductions_;
  int copies_ = 1;
  std::vector<string> masks_;  // For each copy. Empty where all lanes are active.
  string failed_;              // The label after the vector steps.
};

}  // namespace

void WriteVectorSteps(const For& loop, const string& end, Simd& simd, Unit& unit, Code& code,
                      const std::function<void(const string&)>& poll) {
  VectorLoop(loop, simd, unit, code, poll).Write(end);
}

}  // namespace docc
