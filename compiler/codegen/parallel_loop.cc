#include "compiler/codegen/parallel_loop.h"

#include <algorithm>

#include "compiler/analysis/cost.h"
#include "compiler/analysis/dependence.h"
#include "compiler/analysis/effects.h"
#include "compiler/codegen/statements.h"

namespace docc {
namespace {

using std::string;
using std::to_string;

// Threads that share rows keep this many elements apart, so that they rarely share a cache line.
constexpr int kWideStep = 64;

class ParallelLoop {
 public:
  ParallelLoop(const Stmt& stmt, Unit& unit, MemoryText& memory)
      : stmt_(stmt),
        loop_(*As<For>(stmt)),
        unit_(unit),
        memory_(memory),
        text_(unit),
        shared_stmt_(loop_.schedule.parallel_inner ? loop_.body[0] : stmt),
        shared_(*As<For>(shared_stmt_)),
        reductions_(Reductions(loop_)),
        name_(unit.names.Fresh("parallel")) {}

  void Write(Code& code) {
    const Var begin = MakeVar("first", Type::kIndex, shared_.var->range);
    const Var end =
        MakeVar("last", Type::kIndex, Interval{shared_.var->range.lo, shared_.var->range.hi + 1});
    Schedule schedule = shared_.schedule;
    schedule.parallel = false;
    Stmt chunk = MakeStmt(For{shared_.var, Ref(begin), Ref(end), shared_.body, schedule},
                          shared_stmt_->location);
    if (loop_.schedule.parallel_inner) chunk = WithSchedule(WithBody(stmt_, {chunk}), {});
    Capture(chunk, {begin, end});
    WriteFunction(chunk, unit_.names(begin), unit_.names(end));
    WriteCall(code);
  }

 private:
  struct Field {
    string name;
    string declaration;
    string value;
  };

  void Capture(const Stmt& chunk, VarSet own) {
    Effects effects = Effects::Of(chunk);
    for (const Buffer& buffer : effects.mentions) {
      for (int d = 0; d < buffer->rank; ++d) {
        Walk(unit_.layouts.Stride(buffer, d), [&](const Expr& e) {
          if (e->var) effects.vars.insert(e->var);
        });
      }
    }
    own.merge(Accesses::Of({chunk}).vars);
    Walk(Block{chunk}, [&](const Stmt& stmt) {
      if (const Buffer buffer = DeclaredBuffer(stmt)) effects.mentions.erase(buffer);
    });
    auto add_value = [&](Type type, const string& name) {
      fields_.push_back({name, ValueType(type) + " " + name, name});
    };
    for (const Var& var : effects.vars) {
      if (!own.contains(var)) add_value(var->type, unit_.names(var));
    }
    for (const Buffer& buffer : effects.mentions) {
      const string name = unit_.names(buffer);
      if (reductions_.contains(buffer)) {
        fields_.push_back(
            {name + "parts", ValueType(buffer->type) + "* " + name + "parts", name + "parts"});
      } else if (buffer->rank) {
        fields_.push_back({name, ArrayParameter(buffer, effects.mentions, unit_), name});
      } else {
        add_value(buffer->type, name);
        if (unit_.compensated.contains(buffer)) add_value(buffer->type, name + "low");
      }
    }
  }

  // Each field, after `before`.
  string Each(string Field::* part, const string& before, const string& after = "") const {
    return Join(std::ssize(fields_), [&](int i) { return before + fields_[i].*part + after; }, "");
  }

  // The inner function is there for its parameters, the one place where `restrict` is honoured.
  void WriteFunction(const Stmt& chunk, const string& begin, const string& end) {
    Code code;
    code.Line(Fill("typedef struct { char unused;$1 } $0closure;",
                   {name_, Each(&Field::declaration, " ", ";")}));
    code.Open(Fill("static inline int $0body(docc_context* context, i64 $1, i64 $2, int chunk$3)",
                   {name_, begin, end, Each(&Field::declaration, ", ")}));
    for (const auto& [scalar, op] : reductions_) {
      code.Line(text_.Declaration(scalar));
      code.Line(text_.Statement(Store{scalar, {}, Identity(op, scalar->type)}));
    }
    StatementText(unit_, memory_, code).Write(Block{chunk});
    for (const auto& [scalar, op] : reductions_) {
      code.Line(Fill("$0parts[chunk] = $1;", {unit_.names(scalar), text_(Load(scalar))}));
    }
    code.Line("return DOCC_OK;");
    code.Close();
    code.Open(
        Fill("static int $0(docc_context* context, void* closure, i64 begin, i64 end, int chunk)",
             {name_}));
    code.Line(name_ + "closure* c = closure;");
    code.Line(
        Fill("return $0body(context, begin, end, chunk$1);", {name_, Each(&Field::name, ", c->")}));
    code.Close();
    unit_.functions += code.text() + "\n";
  }

  void WriteCall(Code& code) {
    const bool wide = loop_.schedule.parallel_inner;
    const int step = wide && !HasLoop(shared_.body)
                         ? kWideStep
                         : shared_.schedule.lanes * shared_.schedule.unroll;
    const double min_work = unit_.options.machine.parallel_min_work;
    code.Open();
    for (const auto& [scalar, op] : reductions_) {
      code.Line(
          Fill("$0 $1parts[DOCC_MAX_CHUNKS];", {ValueType(scalar->type), unit_.names(scalar)}));
    }
    code.Line(Fill("$0closure closure = {0$1};", {name_, Each(&Field::value, ", ")}));
    code.Line("f64 work = " + text_(Work({stmt_})) + ";");
    code.Line(
        Fill("int chunks = context->runtime->parallel_for(context, $0, &closure, $1, $2, $3, work "
             "* $4, $5);",
             {name_, text_(shared_.begin), text_(shared_.end), to_string(step),
              text_(FloatConst(Type::kF64, 1 / min_work)),
              wide                  ? "DOCC_WIDE_SPLIT"
              : reductions_.empty() ? "DOCC_ANY_SPLIT"
                                    : "DOCC_FIXED_SPLIT"}));
    code.Line("if (unlikely(!chunks && context->line)) return DOCC_FAILED;");
    code.Line("if (unlikely(!chunks)) " + FailAt(stmt_->location, unit_));
    code.Line("fuel -= work < DOCC_FUEL ? (i64)work : DOCC_FUEL;");
    // The chunks' results are combined in order, whichever threads made them.
    for (const auto& [scalar, op] : reductions_) {
      const Var part = MakeVar("part", scalar->type);
      code.Open("for (int chunk = 0; chunk < chunks; ++chunk)");
      code.Line(Fill("$0 $1 = $2parts[chunk];",
                     {ValueType(scalar->type), unit_.names(part), unit_.names(scalar)}));
      code.Line(text_.Statement(Store{scalar, {}, Ref(part), op}));
      code.Close();
    }
    code.Close();
  }

  const Stmt& stmt_;
  const For& loop_;
  Unit& unit_;
  MemoryText& memory_;
  ScalarText text_;
  // The loop whose iterations the threads share.
  const Stmt shared_stmt_;
  const For& shared_;
  std::map<Buffer, Op, ById> reductions_;
  string name_;
  std::vector<Field> fields_;
};

}  // namespace

void WriteParallelLoop(const Stmt& stmt, Unit& unit, MemoryText& memory, Code& code) {
  ParallelLoop(stmt, unit, memory).Write(code);
}

string ArrayParameter(const Buffer& array, const BufferSet& others, Unit& unit) {
  const bool alone = !unit.calls_host && std::ranges::none_of(others, [&](const Buffer& other) {
    return other != array && MayAlias(other, array);
  });
  return ElementType(array->type) + (alone ? "* restrict " : "* ") + unit.names(array);
}

}  // namespace docc
