#include "compiler/codegen/c/vector_values.h"

#include <algorithm>

#include "compiler/analysis/cost.h"
#include "compiler/analysis/dependence.h"
#include "compiler/analysis/effects.h"
#include "compiler/symbolic/linear.h"

namespace docc {

using std::string;
using std::to_string;

// The most cycles that both elements of a pair may cost, if each is computed in the other's lanes
// too.
constexpr int kComputedTwice = 16;

VectorValues::VectorValues(const For& loop, Simd& simd, Unit& unit, Code& code)
    : loop_(loop),
      simd_(simd),
      unit_(unit),
      code_(code),
      scalar_(unit),
      lanes_(loop, unit.layouts),
      reductions_(Reductions(loop)) {}

void VectorValues::Declare(Type type, const string& name, const string& value) {
  code_.Line(simd_.TypeName(type) + " " + name + " = " + value + ";");
}

string VectorValues::Temporary(Type type, const string& value) {
  const string name = unit_.names.Fresh("v");
  Declare(type, name, value);
  return name;
}

string VectorValues::Value(const Expr& e, const Copy& copy) {
  if (e->buffer && IsInLanes(e->buffer)) return Name(e->buffer, copy.number);
  const bool reads_accumulator = Contains(
      e, [&](const Expr& part) { return part->buffer && reductions_.contains(part->buffer); });
  if (!lanes_.Varies(e) && !reads_accumulator) return simd_.Splat(e->type, scalar_(e));
  if (lanes_.Counts(e)) {
    const string steps = simd_.FromLanes(e->type, [&](int l) {
      return Fill("($0)$1", {ElementType(e->type), to_string(copy.number * simd_.lanes() + l)});
    });
    return "(" + simd_.Splat(e->type, scalar_(e)) + " + " + steps + ")";
  }
  if (e->var) return Name(e->var, copy.number);
  if (e->buffer) return LoadLanes(e, copy);
  std::vector<string> operands;
  for (const Expr& arg : e->args) operands.push_back(Value(arg, copy));
  return simd_.Operation(e, operands);
}

VectorValues::Place VectorValues::Locate(const Buffer& array, const std::vector<Expr>& indices,
                                         const Copy& copy) {
  const string name = unit_.names(array);
  const Expr offset = unit_.layouts.Offset(array, indices);
  const Expr step = lanes_.Step(array, indices);
  if (!step) {
    const string offsets = Temporary(Type::kIndex, Value(offset, copy));
    return {0, [=](int l) { return Fill("$0[$1[$2]]", {name, offsets, to_string(l)}); }};
  }
  const int first = copy.number * simd_.lanes();
  return {AsInt(step).value_or(0), [=, this](int l) {
            return name + "[" + scalar_(Add(offset, Mul(step, Index(first + l)))) + "]";
          }};
}

Expr VectorValues::StartOfPair(const Expr& e) const {
  if (!e->buffer || !e->buffer->rank || !AsInt(e->args.back())) return nullptr;
  const Layouts& layouts = unit_.layouts;
  const Expr step = lanes_.Step(e->buffer, e->args);
  if (!step || AsInt(step) != 2 || AsInt(layouts.Of(e->buffer).shape.back()) != 2 ||
      AsInt(layouts.Stride(e->buffer, e->buffer->rank - 1)) != 1) {
    return nullptr;
  }
  std::vector<Expr> indices = e->args;
  indices.back() = Index(0);
  return Load(e->buffer, std::move(indices));
}

string VectorValues::LoadLanes(const Expr& load, const Copy& copy) {
  const Type type = load->type;
  const Place place = Locate(load->buffer, load->args, copy);
  const string& mask = copy.mask;
  const int count = simd_.lanes();
  if (place.step == 1) return simd_.Load(type, "&" + place.element(0), mask);
  if (place.step == -1)
    return simd_.Reverse(type, simd_.Load(type, "&" + place.element(count - 1), Reversed(mask)));
  if (place.step == 2 && mask.empty() && type != Type::kBool) {
    if (const Expr pair = StartOfPair(load)) {
      const Place both = Locate(pair->buffer, pair->args, copy);
      const string low = simd_.Load(type, "&" + both.element(0), "");
      const string high = simd_.Load(type, "&" + both.element(count / 2), "");
      const int part = *AsInt(load->args.back());
      return simd_.Shuffle(type, low, high, [&](int l) { return 2 * l + part; });
    }
    // The second vector ends at the last lane's element, as the array may end there too.
    const string first = "&" + place.element(0);
    const string low = Temporary(type, simd_.Load(type, first, ""));
    const string high = Temporary(type, simd_.Load(type, first + " + " + to_string(count - 1), ""));
    return simd_.Shuffle(type, low, high, [&](int l) { return 2 * l + (2 * l >= count); });
  }
  const Expr step = lanes_.Step(load->buffer, load->args);
  if (step && !mask.empty())
    return simd_.LoadSome(type, "&" + place.element(0), scalar_(step), mask);
  if (step && !IsConst(step)) {
    const Expr offset =
        Add(unit_.layouts.Offset(load->buffer, load->args), Mul(step, Index(copy.number * count)));
    return simd_.LoadStrided(type, unit_.names(load->buffer), scalar_(offset), scalar_(step));
  }
  return simd_.FromLanes(type, [&](int l) {
    const string element =
        type == Type::kBool ? "(" + place.element(l) + " != 0)" : place.element(l);
    return mask.empty() ? element : Fill("($0[$1] ? $2 : 0)", {mask, to_string(l), element});
  });
}

string VectorValues::Reversed(const string& mask) {
  return mask.empty() ? mask : simd_.Reverse(Type::kBool, mask);
}

Expr VectorValues::Written(const Store& store) const {
  return Combined(store, Load(store.buffer, store.indices), unit_.options.fuse_multiply_add);
}

void VectorValues::Write(const Store& store, const Copy& copy, bool keep) {
  const Type type = store.buffer->type;
  if (store.reduce && store.buffer->rank && !lanes_.Step(store.buffer, store.indices))
    return Scatter(store, copy);
  const string &mask = copy.mask, value = Stored(store, copy);
  if (IsInLanes(store.buffer)) {
    const string name = Name(store.buffer, copy.number);
    return code_.Line(name + " = " +
                      (mask.empty() || !keep ? value : simd_.Select(type, mask, value, name)) +
                      ";");
  }
  const Place place = Locate(store.buffer, store.indices, copy);
  if (place.step == 1 && mask.empty() && unit_.streams.contains(store.buffer)) {
    const string large = scalar_(unit_.streams.at(store.buffer));
    return code_.Line(simd_.Stream(type, "&" + place.element(0), large, value));
  }
  if (place.step == 1) return code_.Line(simd_.Store(type, "&" + place.element(0), mask, value));
  if (place.step == -1) {
    const string first = "&" + place.element(simd_.lanes() - 1);
    return code_.Line(simd_.Store(type, first, Reversed(mask), simd_.Reverse(type, value)));
  }
  if (const Expr step = lanes_.Step(store.buffer, store.indices); step && !mask.empty()) {
    return code_.Line(simd_.StoreSome(type, "&" + place.element(0), scalar_(step), mask, value));
  }
  const string vector = Temporary(type, value);
  for (int l = 0; l < simd_.lanes(); ++l) {
    const string test = mask.empty() ? "" : Fill("if ($0[$1]) ", {mask, to_string(l)});
    code_.Line(test + place.element(l) + " = " + simd_.Lane(type, vector, l) + ";");
  }
}

bool VectorValues::WriteBools(const Store& store, const std::vector<Copy>& copies) {
  const int count = std::ssize(copies);
  if (store.buffer->type != Type::kBool || !store.buffer->rank || count == 1 ||
      count != lanes_.VectorsPerStoreOfBools(simd_.lanes(), unit_.options.target.cpu) ||
      !copies[0].mask.empty()) {
    return false;
  }
  const Expr step = lanes_.Step(store.buffer, store.indices);
  // A later copy may read what an earlier one stores.
  if (!step || AsInt(step) != 1 || Reads(store.value, store.buffer)) return false;
  std::vector<string> masks;
  for (const Copy& copy : copies) masks.push_back(Stored(store, copy));
  const Place place = Locate(store.buffer, store.indices, copies[0]);
  code_.Line(simd_.StoreBools("&" + place.element(0), masks));
  return true;
}

// Several lanes may update the same element, so each finishes its update before the next starts.
void VectorValues::Scatter(const Store& store, const Copy& copy) {
  const Type type = store.buffer->type;
  const Place place = Locate(store.buffer, store.indices, copy);
  const Expr old = Ref(MakeVar("", type));
  const Expr combined = Combined(store, old, unit_.options.fuse_multiply_add);
  if (combined == old) return;
  // Simplification removes the operation if the value alone decides the result, as in `x | true`.
  const bool combines = std::ranges::count(combined->args, old) > 0;
  std::vector<string> vectors;
  for (const Expr& arg : combines ? combined->args : std::vector{combined})
    vectors.push_back(arg == old ? "" : Temporary(type, Value(arg, copy)));
  for (int l = 0; l < simd_.lanes(); ++l) {
    const string element = place.element(l);
    const string before = type == Type::kBool ? "(" + element + " != 0)" : element;
    std::vector<string> operands;
    for (const string& vector : vectors)
      operands.push_back(vector.empty() ? before : simd_.Lane(type, vector, l));
    const string test = copy.mask.empty() ? "" : Fill("if ($0[$1]) ", {copy.mask, to_string(l)});
    code_.Line(
        Fill("$0$1 = $2;",
             {test, element, combines ? scalar_.Operation(combined, operands) : operands[0]}));
  }
}

bool VectorValues::AreHalves(const Store& first, const Store& second) const {
  const Buffer& array = first.buffer;
  if (array != second.buffer || !array->rank || array->type == Type::kBool) return false;
  const Expr step = lanes_.Step(array, first.indices), other = Load(array, second.indices);
  const Layouts& layouts = unit_.layouts;
  // The second value is computed before the first is stored.
  const bool reads_first = Contains(second.value, [&](const Expr& e) {
    return e->buffer && MayAlias(e->buffer, array) && !Same(e, other);
  });
  return step && AsInt(step) == 2 && !reads_first &&
         std::ranges::none_of(second.indices, &ExprNode::reads_memory) &&
         ConstantDifference(layouts.Offset(array, second.indices),
                            layouts.Offset(array, first.indices)) == 1;
}

std::optional<string> VectorValues::Interleaved(const Expr& even, const Expr& odd, int copy,
                                                int lane) {
  const Type type = even->type;
  if (!IsFloat(type) || IsHalf(type)) return std::nullopt;
  if (!lanes_.Varies(even) && !lanes_.Varies(odd))
    return simd_.FromLanes(type, [&](int l) { return scalar_(l % 2 ? odd : even); });
  if (const Expr pair = StartOfPair(even);
      pair && StartOfPair(odd) && Same(pair, StartOfPair(odd))) {
    const Place place = Locate(pair->buffer, pair->args, {copy});
    const string both = simd_.Load(type, "&" + place.element(lane), "");
    const int parts[] = {int(*AsInt(even->args.back())), int(*AsInt(odd->args.back()))};
    return simd_.Shuffle(type, both, both, [&](int l) { return l - l % 2 + parts[l % 2]; });
  }
  if (odd->op == Op::kNeg && even->op != Op::kNeg) {
    const auto plain = Interleaved(even, odd->args[0], copy, lane);
    if (!plain) return std::nullopt;
    const string v = Temporary(type, *plain);
    return simd_.Shuffle(type, v, "-" + v, [&](int l) { return l + l % 2 * simd_.lanes(); });
  }
  constexpr Op kPlain[] = {Op::kNeg, Op::kAdd, Op::kSub, Op::kMul, Op::kDiv, Op::kFma};
  if (even->op != odd->op) {
    // The operations differ, as in a complex product. Computing both in all lanes and blending is
    // cheaper than de-interleaving the operands.
    if (Cost(even) + Cost(odd) > kComputedTwice) return std::nullopt;
    const auto evens = Interleaved(even, even, copy, lane),
               odds = Interleaved(odd, odd, copy, lane);
    if (!evens || !odds) return std::nullopt;
    return simd_.Shuffle(type, *evens, *odds, [&](int l) { return l + l % 2 * simd_.lanes(); });
  }
  if (!std::ranges::count(kPlain, even->op)) return std::nullopt;
  std::vector<string> operands;
  for (size_t k = 0; k < even->args.size(); ++k) {
    const auto operand = Interleaved(even->args[k], odd->args[k], copy, lane);
    if (!operand) return std::nullopt;
    operands.push_back(*operand);
  }
  return simd_.Operation(even, operands);
}

void VectorValues::WriteHalves(const Store& first, const Store& second, int copy,
                               const Substitution& lets) {
  const Type type = first.buffer->type;
  const Expr even = Substitute(Written(first), lets), odd = Substitute(Written(second), lets);
  const int count = simd_.lanes();
  std::vector<string> halves;
  for (const int lane : {0, count / 2}) {
    if (const auto pairs = Interleaved(even, odd, copy, lane))
      halves.push_back(Temporary(type, *pairs));
  }
  if (halves.empty()) {
    const string evens = Temporary(type, Stored(first, {copy})),
                 odds = Temporary(type, Stored(second, {copy}));
    for (const int lane : {0, count / 2}) {
      halves.push_back(
          simd_.Shuffle(type, evens, odds, [&](int l) { return lane + l / 2 + l % 2 * count; }));
    }
  }
  const Place place = Locate(first.buffer, first.indices, {copy});
  for (int half = 0; half < 2; ++half)
    code_.Line(simd_.Store(type, "&" + place.element(half * count / 2), "", halves[half]));
}

}  // namespace docc
