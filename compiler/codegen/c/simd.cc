#include "compiler/codegen/c/simd.h"

#include <algorithm>

#include "compiler/analysis/lanes.h"
#include "compiler/codegen/c/inline_math.h"
#include "compiler/codegen/c/scalar.h"
#include "compiler/codegen/c/vector_math.h"
#include "compiler/ir/errors.h"
#include "compiler/ir/printer.h"
#include "compiler/ir/shortcuts.h"

namespace docc {

using std::string;
using std::to_string;

Simd::Simd(Unit& unit, int lanes)
    : unit_(unit),
      lanes_(lanes),
      mask_type_(
          IntegerOfSize(std::clamp(unit.options.target.cpu.vector_bytes / lanes, 1, 8), false)) {}

string Simd::TypeName(Type type) {
  const string element = ElementType(Stored(type)), name = element + "x" + to_string(lanes_);
  return unit_.prelude.Define(name, [&] {
    return Fill(
        "typedef $0 $1 __attribute__((vector_size($2)));\n"
        "typedef $0 $1u __attribute__((vector_size($2), aligned(1)));",
        {element, name, to_string(Bytes(type))});
  });
}

string Simd::RawVector(const string& element, int bytes) {
  string name = "raw_" + element + to_string(bytes);
  std::erase(name, ' ');
  return unit_.prelude.Define(name, [&] {
    return Fill("typedef $0 $1 __attribute__((vector_size($2)));",
                {element, name, to_string(bytes)});
  });
}

const isa::Instruction* Simd::Find(isa::Operation operation, Type type, int bytes) const {
  const bool fits = bytes <= unit_.options.target.cpu.vector_bytes;
  return fits ? unit_.isa.Find(operation, type, bytes) : nullptr;
}

string Simd::Assembly(std::string_view text, std::string_view registers, const string& result,
                      const std::vector<string>& operands) const {
  const string constraint(registers);
  auto input = [&](int k) { return Fill("\"$0\"($1)", {constraint, operands[k]}); };
  return Fill("__asm__(\"$0\" : \"=$1\"($2) : $3);\n  ",
              {string(text), constraint, result, Join(std::ssize(operands), input)});
}

string Simd::IntoR(const isa::Instruction& row, Type type, const std::vector<string>& operands) {
  return TypeName(type) + " r;\n  " + Assembly(row.text, unit_.isa.RegistersOf(row), "r", operands);
}

string Simd::FromLanes(Type type, const std::function<string(int)>& lane) {
  const string sign = type == Type::kBool ? "-" : "";
  return "((" + TypeName(type) + "){" + Join(lanes_, [&](int l) { return sign + lane(l); }) + "})";
}

string Simd::Lane(Type type, const string& vector, int lane) const {
  return Fill(type == Type::kBool ? "($0[$1] != 0)" : "$0[$1]", {vector, to_string(lane)});
}

string Simd::Splat(Type type, const string& scalar) {
  const string v = TypeName(type);
  const string splat = unit_.prelude.Function(
      v, "splat_" + v, ElementType(Stored(type)) + " x",
      [&] { return "return " + FromLanes(Stored(type), [](int) { return "x"; }) + ";"; });
  return splat + (type == Type::kBool ? "(-" : "(") + scalar + ")";
}

string Simd::Shuffle(Type type, const string& a, const string& b,
                     const std::function<int(int)>& source) {
  const string v = TypeName(type),
               lanes = Join(lanes_, [&](int l) { return to_string(source(l)); });
  const string name =
      "shuffle_" + v + "_" + Join(lanes_, [&](int l) { return to_string(source(l)); }, "_");
  return unit_.prelude.Function(
             v, name, Fill("$0 a, $0 b", {v}),
             [&] {
               return Fill(
                   "\n#ifdef __clang__\n  return __builtin_shufflevector(a, b, $0);\n#else\n"
                   "  return __builtin_shuffle(a, b, ($1){$0});\n#endif",
                   {lanes, TypeName(BitsOf(Stored(type)))});
             }) +
         "(" + a + ", " + b + ")";
}

string Simd::Reverse(Type type, const string& vector) {
  return Shuffle(type, vector, Splat(Stored(type), "0"), [&](int l) { return lanes_ - 1 - l; });
}

string Simd::FirstLanes(const string& count) {
  return Fill("(($0)($1 < $2))",
              {TypeName(Type::kBool), FromLanes(mask_type_, [](int l) { return to_string(l); }),
               Splat(mask_type_, Fill("$0 < $1 ? $0 : $1", {count, to_string(lanes_)}))});
}

string Simd::MaskFor(Type type, const string& mask) {
  return Resize(mask_type_, BitsOf(Stored(type)), mask);
}

string Simd::Select(Type type, const string& mask, const string& a, const string& b) {
  return Blend(type, MaskFor(type, mask), a, b);
}

string Simd::Blend(Type type, const string& mask, const string& a, const string& b) {
  const string v = TypeName(type), bits = TypeName(BitsOf(Stored(type)));
  const string select = unit_.prelude.Function(
      v, "select_" + v, Fill("$1 m, $0 a, $0 b", {v, bits}),
      [&] { return Fill("return ($0)((m & ($1)a) | (~m & ($1)b));", {v, bits}); });
  return Fill("$0($1, $2, $3)", {select, mask, a, b});
}

std::optional<string> Simd::MaskAsBits() {
  const int bytes = Bytes(Type::kBool);
  const isa::Instruction* row = Find(isa::kTopBits, Type::kI8, bytes);
  if (!row) return std::nullopt;
  return isa::Expand(*row, {{"a", "(" + RawVector("char", bytes) + ")m"}});
}

string Simd::Any(const string& mask) {
  const string m = TypeName(Type::kBool);
  auto body = [&] {
    if (const auto bits = MaskAsBits()) return "return " + *bits + " != 0;";
    auto lane = [&](int l) { return Lane(mask_type_, "m", l); };
    return "return (" + Join(lanes_, lane, " | ") + ") != 0;";
  };
  return unit_.prelude.Function("int", "any_" + m, m + " m", body) + "(" + mask + ")";
}

// Calls a function for the operation, and defines it at its first use. Its body sees the operands
// as a, b and c.
string Simd::Helper(const Expr& e, const std::vector<string>& operands,
                    const std::function<string()>& body, const string& variant) {
  const string v = TypeName(e->args[0]->type);
  const string parameters = Join(std::ssize(operands), [&](int i) { return v + " " + "abc"[i]; });
  const string name = string(Info(e->op).name) + variant + "_" + v;
  return unit_.prelude.Function(TypeName(e->type), name, parameters, body) + "(" + Join(operands) +
         ")";
}

string Simd::LaneByLane(const Expr& e) {
  // The helper serves every use of the operation, so it must not rely on the ranges of these
  // operands.
  std::vector<Expr> unknown;
  for (const Expr& arg : e->args) unknown.push_back(Ref(MakeVar("", arg->type)));
  const Expr general = Apply(e->op, unknown);
  return FromLanes(e->type, [&](int l) {
    std::vector<string> lanes;
    for (size_t i = 0; i < unknown.size(); ++i)
      lanes.push_back(Lane(unknown[i]->type, {"abc"[i]}, l));
    return ScalarText(unit_).Operation(general, lanes);
  });
}

string Simd::Operation(const Expr& e, const std::vector<string>& operands) {
  if (e->op == Op::kCast) return Convert(e, operands[0]);
  if (e->op == Op::kSelect) return Select(e->type, operands[0], operands[1], operands[2]);
  if (e->op == Op::kNeg) return "(-" + operands[0] + ")";
  if (e->op == Op::kNot) return "(~" + operands[0] + ")";
  if (const std::string_view symbol = InfixOperator(e->op); !symbol.empty()) {
    const string text = Fill("($0 $2 $1)", {operands[0], operands[1], string(symbol)});
    const Type bits = BitsOf(Stored(e->args[0]->type));
    if (!Info(e->op).predicate) return text;
    return Resize(bits, mask_type_, "((" + TypeName(bits) + ")" + text + ")");
  }
  if (!HasVectorInstruction(e, unit_.options.target.cpu)) {
    return Helper(e, operands, [&] { return "return " + LaneByLane(e) + ";"; });
  }
  return IsFloat(e->type) ? RealOperation(e, operands) : IntegerOperation(e, operands);
}

string Simd::RealOperation(const Expr& e, const std::vector<string>& operands) {
  const Type type = e->type;
  const string v = TypeName(type), bits = TypeName(BitsOf(type));
  auto test = [&](const string& comparison) {
    return Resize(BitsOf(type), mask_type_, "((" + bits + ")(" + comparison + "))");
  };
  // r = x < y ? x : y, or the same for a maximum.
  auto extremum = [&](bool least, const string& x, const string& y) {
    if (const isa::Instruction* row = Find(least ? isa::kMin : isa::kMax, type))
      return IntoR(*row, type, {x, y});
    return v + " r = " + Select(type, test(x + (least ? " < " : " > ") + y), x, y) + ";\n  ";
  };
  auto lane_by_lane = [&] { return "return " + LaneByLane(e) + ";"; };
  auto unary = [&](isa::Operation operation) {
    const isa::Instruction* row = Find(operation, type);
    return row ? IntoR(*row, type, {"a"}) + "return r;" : lane_by_lane();
  };
  // A pragma makes clang emit a fused multiply-add, so only gcc needs the table's builtin.
  auto fused = [&] {
    const isa::Instruction* row = Find(isa::kFma, type);
    if (!row) return lane_by_lane();
    return Fill(
        "\n#ifdef __clang__\n#pragma clang fp contract(on)\n  return a * b + c;\n#else\n"
        "  return $0;\n#endif",
        {isa::Expand(*row, {{"a", "a"}, {"b", "b"}, {"c", "c"}})});
  };
  return Helper(
      e, operands,
      [&]() -> string {
        const string sign = "(" + bits + ")" + Splat(type, "-0.0");
        switch (e->op) {
          case Op::kAbs:
            return Fill("return ($0)(($1)a & ~$2);", {v, bits, sign});
          case Op::kCopySign:
            return Fill("return ($0)((($1)a & ~$2) | (($1)b & $2));", {v, bits, sign});
          case Op::kMin:
          case Op::kMax:
            return extremum(e->op == Op::kMin, "a", "b") + "return " +
                   Select(type, test("a != a"), "a", "r") + ";";
          case Op::kPickMin:
          case Op::kPickMax:
            return extremum(e->op == Op::kPickMin, "b", "a") + "return r;";
          case Op::kSqrt:
            return unary(isa::kSqrt);
          case Op::kRint:
            return unary(isa::kRint);
          case Op::kFloor:
            return unary(isa::kFloor);
          case Op::kCeil:
            return unary(isa::kCeil);
          case Op::kTrunc:
            return unary(isa::kTrunc);
          case Op::kFma:
            return fused();
          default:
            return LibraryFunction(e);
        }
      },
      ShortcutName(e));
}

// An inline formula handles the usual operands, and the math library the others. The choice is made
// for each lane, because a lane's result must not depend on its neighbours.
string Simd::LibraryFunction(const Expr& e) {
  const std::optional<InlineFormula> formula =
      FindInlineFormula(e, *this, unit_.options.approximate_math);
  if (!formula) return RoutineCall(e);
  if (formula->applies.empty()) return formula->statements + "return " + formula->value + ";";
  const std::vector<string> operands =
      e->args.size() == 2 ? std::vector<string>{"a", "b"} : std::vector<string>{"a"};
  const string routine = Helper(e, operands, [&] { return RoutineCall(e); }, "_routine");
  return formula->statements +
         Fill("if (unlikely($0)) return $1;\n  return $2;",
              {Any("~" + formula->applies),
               Select(e->type, formula->applies, formula->value, routine), formula->value});
}

string Simd::RoutineCall(const Expr& e) {
  const isa::Instruction* suffix = Find(isa::kSleefSuffix, e->type);
  if (IsFloatDivision(e) || !suffix) return "return " + LaneByLane(e) + ";";
  const VectorRoutine routine =
      FindVectorRoutine(e->op, e->type, lanes_, suffix->text, unit_.options.approximate_math);
  const string v = TypeName(e->type);
  const bool binary = e->args.size() == 2;
  const string call = Fill(binary ? "(($0 (*)($0, $0))$1)(a, b)" : "(($0 (*)($0))$1)(a)",
                           {v, unit_.prelude.Import(routine.symbol)});
  if (routine.limit == 0) return "return " + call + ";";
  const string beyond =
      Resize(BitsOf(e->type), mask_type_,
             Fill("(($0)((a > $1) | (a < -$1)))",
                  {TypeName(BitsOf(e->type)), Splat(e->type, Digits(routine.limit, Type::kF64))}));
  return Fill("$0 r = $1;\n  return unlikely($2) ? $3 : r;",
              {v, call, Any(beyond), Select(e->type, beyond, LaneByLane(e), "r")});
}

std::optional<string> Simd::LibraryFunctionOnScalars(const Expr& e,
                                                     const std::vector<string>& operands) {
  const bool routine = IsLibraryFunction(e->op) || e->op == Op::kPow;
  if (!routine || IsFloatDivision(e) || !HasVectorInstruction(e, unit_.options.target.cpu))
    return std::nullopt;
  std::vector<string> vectors;
  for (const string& operand : operands) vectors.push_back(Splat(e->type, operand));
  return Lane(e->type, Operation(e, vectors), 0);
}

}  // namespace docc
