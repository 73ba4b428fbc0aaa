#include "compiler/ir/verifier.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "compiler/ir/effects.h"
#include "compiler/ir/errors.h"
#include "compiler/ir/walk.h"

namespace docc {
namespace {

class Verifier {
 public:
  void Run(const Function& function) {
    Declare(function.threads);
    for (const Param& param : function.params) {
      Require(param.position >= 0, "a parameter has a negative position");
      if (param.var) Declare(param.var);
    }
    for (const Expr& guard : function.guards) {
      Visit(guard);
      Require(guard->type == Type::kBool, "a guard is not a bool");
    }
    for (const Param& param : function.params) {
      if (!param.buffer) continue;
      for (const Expr& e : param.layout.shape) Visit(e);
      for (const Expr& e : param.layout.strides) Visit(e);
      DeclareArray(param.buffer, param.layout);
    }
    for (const Buffer& result : function.results) {
      Require(result->rank == 0, "result " + result->name + " is not a scalar or a slot");
      Declare(result);
    }
    Visit(function.body);
  }

 private:
  void Require(bool condition, std::string_view problem) const {
    if (condition) return;
    const std::string where = line_ ? " at line " + std::to_string(line_) : "";
    throw InvalidInput("invalid IR" + where + ": " + std::string(problem));
  }

  template <typename T>
  void Declare(const T& named) {
    if (!visible_.insert(named->id).second) Require(false, named->name + " is declared twice");
    declared_.push_back(named->id);
  }

  template <typename T>
  void Use(const T& named) const {
    if (!visible_.contains(named->id)) Require(false, named->name + " is not declared here");
  }

  void UseAll(const std::vector<Buffer>& buffers) const {
    for (const Buffer& buffer : buffers) Use(buffer);
  }

  void RequireIndices(const std::vector<Expr>& list) const {
    for (const Expr& e : list) {
      Require(e->type == Type::kIndex, "a bound, extent or offset is not an index");
      Require(!e->reads_memory, "a bound, extent or offset reads memory");
    }
  }

  void DeclareArray(const Buffer& buffer, const Layout& layout) {
    Require(buffer->rank > 0, "an array parameter or a view needs a rank of at least 1");
    Require(std::ssize(layout.shape) == buffer->rank, "a shape does not match the rank");
    Require(layout.strides.empty() || layout.strides.size() == layout.shape.size(),
            "strides do not match the rank");
    RequireIndices(layout.shape);
    RequireIndices(layout.strides);
    Declare(buffer);
  }

  void Visit(const Expr& e) const {
    if (e->var) Use(e->var);
    if (e->buffer) Use(e->buffer);
    for (const Expr& arg : e->args) Visit(arg);
  }

  void Visit(const Block& block, const Var& counter = nullptr) {
    const size_t outer = declared_.size();
    if (counter) Declare(counter);
    for (const Stmt& stmt : block) {
      line_ = stmt->location.line;
      ForEachExpr(stmt, [&](const Expr& e) { Visit(e); });
      std::visit([&](const auto& kind) { Visit(kind); }, stmt->kind);
    }
    for (; declared_.size() > outer; declared_.pop_back()) visible_.erase(declared_.back());
  }

  void Visit(const Let& let) {
    Require(let.var->type == let.value->type, "a Let changes the type of its value");
    Declare(let.var);
  }

  void Visit(const Alloc& alloc) {
    Require(std::ssize(alloc.shape) == alloc.buffer->rank, "a shape does not match the rank");
    Require(!alloc.buffer->address, "new memory has no fixed address");
    RequireIndices(alloc.shape);
    Declare(alloc.buffer);
  }

  void VisitReference(const Buffer& from, const Buffer& base, const Expr& offset) const {
    Use(base);
    Require(!base->IsScalar(), "a scalar has no address");
    Require(from->type == base->type, "a view or slot changes the type of its memory");
    RequireIndices({offset});
  }

  void Visit(const View& view) {
    VisitReference(view.buffer, view.base, view.offset);
    Require(view.base->is_slot || MayAlias(view.buffer, view.base), "a view must alias its base");
    if (const std::optional<int> address = view.buffer->address) {
      Require(view.base->is_slot && AsInt(view.offset) == *address / ByteSize(view.buffer->type),
              "a view's fixed address is not its offset in a slot");
    }
    DeclareArray(view.buffer, view.layout);
  }

  void Visit(const Bind& bind) const {
    Use(bind.slot);
    Require(bind.slot->is_slot, "only a slot can be bound");
    VisitReference(bind.slot, bind.base, bind.offset);
  }

  void Visit(const Store& store) const {
    Use(store.buffer);
    const Expr element = Load(store.buffer, store.indices);
    if (store.reduce == Op::kSum) {
      Require(store.buffer->IsScalar() && store.buffer->type == Type::kF64 &&
                  store.value->type >= Type::kF32,
              "a sum adds f32 or f64 into an f64 scalar");
      return;
    }
    Require(store.value->type == element->type, "a stored value has another type than its buffer");
    if (!store.reduce) return;
    Require(IsReduction(*store.reduce), "a store combines with what is not a reduction");
    Apply(*store.reduce, {element, store.value});
  }

  void Visit(const For& loop) {
    RequireIndices({Ref(loop.var), loop.begin, loop.end});
    Require(loop.VectorWidth() >= 1 && loop.cpu().unroll >= 1, "a schedule has no lanes");
    UseAll(loop.cpu().totals);
    if (loop.gpu()) UseAll(loop.gpu()->atomics), UseAll(loop.gpu()->fills);
    Visit(loop.body, loop.var);
  }

  void Visit(const Repeat& loop) { Visit(loop.body); }

  void Visit(const If& branch) {
    Require(branch.condition->type == Type::kBool, "a condition is not a bool");
    Visit(branch.then_body);
    Visit(branch.else_body);
  }

  void Visit(const Scope& scope) {
    Require(!std::ranges::count(labels_, scope.label), "a label is used twice");
    labels_.push_back(scope.label);
    Visit(scope.body);
    labels_.pop_back();
  }

  void Visit(const Exit& exit) const {
    Require(std::ranges::count(labels_, exit.label), "an exit is outside its scope");
  }

  void Visit(const Check& check) const {
    Require(check.condition->type == Type::kBool, "a condition is not a bool");
    Require(check.site >= 0, "a check has a negative site");
    Require(std::ssize(check.details) <= kMaxCheckDetails, "a check has too many details");
    for (const Expr& e : check.details) Require(IsInteger(e->type), "a detail is not an integer");
  }

  void Visit(const Call& call) const {
    for (const auto* list : {&call.reads, &call.writes, &call.results}) UseAll(*list);
    for (const Buffer& array : call.writes) Require(array->rank > 0, "a call writes only arrays");
    for (const Buffer& result : call.results) Require(!result->rank, "a result is an array");
  }

  void Visit(const Contract& product) {
    const Type sums = product.c->type, operands = product.a->type;
    Require((sums == Type::kF32 || sums == Type::kF64) && operands == product.b->type &&
                (operands == sums || (operands == Type::kBF16 && sums == Type::kF32)),
            "no library has a product of these types");
    for (const Axis& axis : product.Axes()) {
      Require(!Uses(product.alpha, axis.var), "the factor of a product follows one of its axes");
      for (const Expr& bound : {axis.begin, axis.end}) Visit(bound);
    }
    Require(!HasLoop(product.epilogue), "an epilogue has a loop");
    Visit(product.loops);
  }

  std::unordered_set<int64_t> visible_;
  std::vector<int64_t> declared_;
  std::vector<int> labels_;
  int line_ = 0;
};

// What is wrong with a call of one of the module's functions, or nothing.
std::string_view Mismatch(const Call& call, const Function& callee) {
  std::vector<Buffer> arrays = call.reads;
  arrays.insert(arrays.end(), call.writes.begin(), call.writes.end());
  const size_t values = call.values.size();
  if (callee.params.size() != values + arrays.size()) return "it has other parameters";
  if (!callee.guards.empty()) return "it has guards";
  std::map<Buffer, size_t, ById> positions;  // Of its array parameters, among `arrays`.
  for (const Param& param : callee.params) {
    const size_t at = param.position;
    const bool fits = param.var ? at < values && call.values[at]->type == param.var->type
                                : at >= values && at - values < arrays.size() &&
                                      arrays[at - values]->type == param.buffer->type &&
                                      arrays[at - values]->rank > 0;
    if (!fits) return "an argument has another type than its parameter";
    if (param.buffer) positions[param.buffer] = at - values;
  }
  for (const auto& [a, first] : positions) {
    for (const auto& [b, second] : positions) {
      if (MayAlias(arrays[first], arrays[second]) && !MayAlias(a, b))
        return "two arguments may share memory, but their parameters may not";
    }
  }
  auto is_like = [](const Buffer& a, const Buffer& b) {
    return a->IsScalar() && b->IsScalar() && a->type == b->type;
  };
  if (!std::ranges::equal(call.results, callee.results, is_like)) return "it has other results";

  auto is_read_only = [&](const Buffer& written) {
    auto declared_written = [&](const auto& p) {
      return p.second >= call.reads.size() && MayAlias(p.first, written);
    };
    auto is_param = [&](const auto& p) { return MayAlias(p.first, written); };
    return positions.contains(written) ? positions.at(written) < call.reads.size()
                                       : std::ranges::any_of(positions, is_param) &&
                                             std::ranges::none_of(positions, declared_written);
  };
  const bool does_more = Contains(callee.body, [&](const Stmt& stmt) {
    const OwnEffects own = EffectsOf(stmt);
    return (own.failures && !call.fails) || (own.opaque && !call.opaque) ||
           std::ranges::any_of(own.writes, is_read_only);
  });
  return does_more ? "it does more than the call declares" : "";
}

}  // namespace

void Verify(const Function& function) { Verifier().Run(function); }

void Verify(const Module& module) {
  std::map<std::string, const Function*> named;
  for (const Function& function : module.functions) {
    Verify(function);
    if (!named.emplace(function.name, &function).second)
      throw InvalidInput("invalid IR: two functions are named " + function.name);
  }
  for (const Function& function : module.functions) {
    Walk(function.body, [&](const Stmt& stmt) {
      const Call* call = As<Call>(stmt);
      if (!call || call->is_external) return;
      const auto callee = named.find(call->callee);
      const std::string problem(callee == named.end() ? "the module has no such function"
                                : callee->second == &module.entry()
                                    ? "it is the entry"
                                    : Mismatch(*call, *callee->second));
      if (!problem.empty())
        throw InvalidInput("invalid IR: a call of " + call->callee + ": " + problem);
    });
  }
}

}  // namespace docc
