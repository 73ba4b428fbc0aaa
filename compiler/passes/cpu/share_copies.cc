#include <algorithm>

#include "compiler/analysis/accesses.h"
#include "compiler/analysis/cost.h"
#include "compiler/analysis/effects.h"
#include "compiler/analysis/layouts.h"
#include "compiler/ir/names.h"
#include "compiler/ir/printer.h"
#include "compiler/passes/cpu/passes.h"
#include "compiler/transforms/rename.h"

namespace docc {
namespace {

// The fewest operations in a shared loop. A smaller one compiles as quickly as a call of it.
constexpr int kMinSize = 12;
// The same inside another loop, where the call's overhead is paid in every iteration.
constexpr int kMinSizeInLoop = 40;

// A statement as a function of its own, and the call that takes its place.
struct Outlined {
  Function callee;
  Call call;
};

// Parameters come in the order of their first use, so two copies of a statement get the same list
// whatever they are given.
class Outliner {
 public:
  Outliner(const Stmt& stmt, const Function& caller, const Layouts& layouts)
      : stmt_(stmt), caller_(caller), layouts_(layouts), inside_(Accesses::Of({stmt})) {}

  Outlined Run() {
    const Effects effects = Effects::Of(stmt_);
    std::vector<Buffer> outside;
    for (const Access& access : inside_.list) {
      if (!inside_.own_memory.contains(access.buffer) &&
          !std::ranges::count(outside, access.buffer))
        outside.push_back(access.buffer);
    }
    Walk(Block{stmt_}, [&](const Stmt& inner) { ForEachExpr(inner, [&](auto& e) { Pass(e); }); });
    for (const Buffer& buffer : outside) {
      const bool is_written = effects.writes.contains(buffer);
      if (buffer->IsScalar()) AddScalar(buffer, is_written);
      if (!buffer->IsScalar()) (is_written ? call_.writes : call_.reads).push_back(buffer);
    }
    // The values come before the arrays, and the layouts may add some.
    std::vector<Param> arrays;
    for (const auto* list : {&call_.reads, &call_.writes}) {
      for (const Buffer& array : *list) arrays.push_back(ArrayParam(array));
    }
    for (Param& param : arrays) {
      param.position = callee_.params.size();
      callee_.params.push_back(param);
    }
    Block body = *Clone({stmt_}, params_);
    for (const auto& [buffer, own] : own_) body = Redirect(body, buffer, own);
    Append(callee_.body, body);
    call_.fails = effects.checks > 0;
    return {std::move(callee_), std::move(call_)};
  }

 private:
  Expr AddValue(const Var& var, const Expr& argument) {
    callee_.params.push_back({static_cast<int>(callee_.params.size()), var});
    call_.values.push_back(argument);
    return Ref(var);
  }

  // Passes the variables from outside that `e` uses, and returns `e` as the callee sees it.
  Expr Pass(const Expr& e) {
    Walk(e, [&](const Expr& part) {
      if (part->var && !inside_.vars.contains(part->var) && !params_.contains(part->var))
        params_[part->var] = AddValue(MakeVar(part->var->name, part->type, part->range), part);
    });
    return Substitute(e, params_);
  }

  // A scalar goes in by value, and comes back as a result if it is written.
  void AddScalar(const Buffer& scalar, bool is_written) {
    const Buffer own = own_[scalar] = MakeBuffer(scalar->name, scalar->type, 0);
    if (is_written) {
      callee_.results.push_back(own);
      call_.results.push_back(scalar);
    } else {
      callee_.body.push_back(MakeStmt(Alloc{own}, {}));
    }
    const Expr value = AddValue(MakeVar(scalar->name, scalar->type), Load(scalar));
    callee_.body.push_back(MakeStmt(Store{own, {}, value}, {}));
  }

  Param ArrayParam(const Buffer& array) {
    BufferNode node{.name = array->name,
                    .type = array->type,
                    .rank = array->rank,
                    .overlaps_itself = array->overlaps_itself,
                    .address = array->address};
    for (const auto& [other, own] : own_) {
      if (MayAlias(other, array)) node.aliases.push_back(own);
    }
    Param param{.buffer = own_[array] = MakeBuffer(std::move(node)), .layout = layouts_.Of(array)};
    // The first extent is in no address, and is often spelled differently for each copy.
    std::vector<Expr>& shape = param.layout.shape;
    shape[0] = AddValue(MakeVar("rows", Type::kIndex), shape[0]);
    for (size_t d = 1; d < shape.size(); ++d) shape[d] = Pass(shape[d]);
    for (Expr& stride : param.layout.strides) stride = Pass(stride);
    if (std::ranges::count(caller_.streams, array)) callee_.streams.push_back(param.buffer);
    return param;
  }

  const Stmt& stmt_;
  const Function& caller_;
  const Layouts& layouts_;
  const Accesses inside_;
  Function callee_;
  Call call_;
  Substitution params_;
  std::map<Buffer, Buffer, ById> own_;  // The callee's buffer for each of the caller's.
};

class Sharer {
 public:
  Sharer(const Module& module, const Options& options)
      : function_(module.entry()), options_(options), layouts_(function_), module_(module) {
    module_.functions.pop_back();
    for (const Function& function : module.functions) names_.Fresh(function.name);
  }

  Module Run() {
    // Copies come from one line and have one size, which is cheap to test.
    std::map<std::pair<int, int>, Block> alike;
    Collect(function_.body, false, alike);
    for (const auto& [key, copies] : alike) {
      if (copies.size() > 1) Share(copies);
    }
    Function caller = function_;
    if (!calls_.empty()) caller.body = Replace(caller.body);
    module_.functions.push_back(std::move(caller));
    return std::move(module_);
  }

 private:
  // No call is put inside a loop that is parallel, vectorized or tiled.
  static bool MayHoldCalls(const Stmt& stmt) {
    const For* loop = As<For>(stmt);
    return !IsScheduled(stmt) ||
           (loop && loop->schedule == Schedule{CpuSchedule{.in_order = true}});
  }

  void Collect(const Block& block, bool in_loop,
               std::map<std::pair<int, int>, Block>& alike) const {
    for (const Stmt& stmt : block) {
      const bool is_loop = As<For>(stmt) || As<Repeat>(stmt);
      const int size = is_loop ? CodeSize({stmt}) : 0;
      if (size >= (in_loop ? kMinSizeInLoop : kMinSize))
        alike[{stmt->location.line, size}].push_back(stmt);
      if (!MayHoldCalls(stmt)) continue;
      ForEachBlock(stmt, [&](const Block& body) { Collect(body, in_loop || is_loop, alike); });
    }
  }

  // An accurate sum has a compensation term in the C code, which a call would not pass.
  bool CanOutline(const Stmt& stmt) const {
    const Effects effects = Effects::Of(stmt);
    const BufferSet own = Accesses::Of({stmt}).own_memory;
    return !effects.exits && !TakesAddresses({stmt}) &&
           std::ranges::none_of(effects.writes, [&](const Buffer& buffer) {
             return accurate_sums_.contains(buffer) && !own.contains(buffer);
           });
  }

  void Share(const Block& copies) {
    std::map<std::string, std::vector<std::pair<Stmt, Outlined>>> by_text;
    for (const Stmt& stmt : copies) {
      if (!CanOutline(stmt)) continue;
      Outlined outlined = Outliner(stmt, function_, layouts_).Run();
      // The code generator reads this one option by a loop's location.
      std::string text = PrintAnonymous(outlined.callee);
      Walk(Block{stmt}, [&](const Stmt& inner) {
        text += " " + std::to_string(options_.At(inner).target.parallel_min_work);
      });
      by_text[text].emplace_back(stmt, std::move(outlined));
    }
    for (auto& [text, same] : by_text) {
      if (same.size() < 2) continue;
      const size_t callee = callees_.size();
      callees_.push_back(std::move(same[0].second.callee));
      for (auto& [stmt, outlined] : same) calls_[stmt] = {callee, std::move(outlined.call)};
    }
  }

  // Replaces the outermost shared loops by calls. A callee joins the module at its first call, so
  // none is added for the loops inside those.
  Block Replace(const Block& block) {
    Block result;
    for (const Stmt& stmt : block) {
      const auto found = calls_.find(stmt);
      if (found == calls_.end()) {
        result.push_back(MayHoldCalls(stmt)
                             ? MapBlocks(stmt, [&](const Block& body) { return Replace(body); })
                             : stmt);
        continue;
      }
      auto [position, call] = found->second;
      Function& callee = callees_[position];
      if (callee.name.empty()) {
        callee.name = names_.Fresh("shared");
        module_.functions.push_back(callee);
      }
      call.callee = callee.name;
      result.push_back(MakeStmt(std::move(call), stmt->location));
    }
    return result;
  }

  const Function& function_;
  const Options& options_;
  const Layouts layouts_;
  const BufferSet accurate_sums_ = AccurateSums(function_.body);
  Names names_{{}};
  std::vector<Function> callees_;
  std::map<Stmt, std::pair<size_t, Call>> calls_;  // With the position of the callee.
  Module module_;
};

}  // namespace

Module ShareCopies(const Module& module, const Options& options) {
  return Sharer(module, options).Run();
}

}  // namespace docc
