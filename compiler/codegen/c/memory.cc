#include "compiler/codegen/c/memory.h"

#include "compiler/ir/effects.h"
#include "compiler/ir/walk.h"

namespace docc {
namespace {

using std::string;
using std::to_string;

// An array up to this size goes on the stack.
constexpr int kStackBytes = 2048;

}  // namespace

string FailAt(Location location, Unit& unit) {
  const string fail = unit.prelude.Function(
      "int", "fail_at", "docc_context* context, int file, int line",
      [] { return "context->file = file, context->line = line;\n  return DOCC_FAILED;"; });
  return Fill("return $0(context, $1, $2);",
              {fail, to_string(location.file), to_string(location.line)});
}

string Release(const string& owner, Unit& unit) {
  return Fill("$0($1);", {unit.prelude.Service("release"), owner});
}

MemoryText::MemoryText(const Function& function, Unit& unit) : unit_(unit), scalar_(unit) {
  for (const Param& param : function.params) {
    if (param.buffer) positions_[param.buffer] = param.position;
    if (param.buffer && param.buffer->address) DefineFixed(param.buffer);
  }
  Walk(function.body, [&](const Stmt& stmt) {
    const View* view = As<View>(stmt);
    if (view && !view->base->is_slot) holders_[view->buffer] = Holder(view->base);
    if (const Bind* bind = As<Bind>(stmt)) bound_.insert(Holder(bind->base));
    for (const Buffer& written : EffectsOf(stmt).writes) ++writers_[Holder(written)];
  });
}

void MemoryText::DefineFixed(const Buffer& view) {
  const string name = unit_.names(view);
  unit_.prelude.Define(name, [&] {
    return Fill("static $0* const $1 = ($0*)$2;\n",
                {ElementType(view->type), name, to_string(*view->address)});
  });
}

Buffer MemoryText::Holder(const Buffer& buffer) const {
  const auto found = holders_.find(buffer);
  return found == holders_.end() ? buffer : found->second;
}

string MemoryText::Owner(const Buffer& buffer) {
  const Buffer holder = Holder(buffer);
  if (holder->address) return "(void*)0";
  if (positions_.contains(holder)) return "(void*)" + to_string(2 * positions_[holder] + 1);
  return unit_.names(holder) + "owner";
}

string MemoryText::Bytes(const Alloc& alloc) {
  const string times = unit_.prelude.Function("i64", "saturating_mul", "i64 a, i64 b", [] {
    return "return __builtin_mul_overflow(a, b, &a) ? 9223372036854775807L : a;";
  });
  string bytes = to_string(ByteSize(alloc.buffer->type));
  for (const Expr& extent : alloc.shape)
    bytes = Fill("$0($1, $2)", {times, bytes, scalar_(extent)});
  return bytes;
}

string MemoryText::DeclareForGpu(const Alloc& alloc, Location location, Code& code) {
  const string name = unit_.names(alloc.buffer);
  code.Line(Fill("void* $0owner = context->gpu->allocate(context, $1);", {name, Bytes(alloc)}));
  code.Line(Fill("$0* $1 = $1owner;", {ElementType(alloc.buffer->type), name}));
  code.Line(Fill("if (unlikely(!$0)) $1", {name, FailAt(location, unit_)}));
  return Release(name + "owner", unit_);
}

string MemoryText::Declare(const Alloc& alloc, Location location, bool in_loop, Code& code) {
  const Buffer& buffer = alloc.buffer;
  if (buffer->IsScalar()) {
    code.Line(scalar_.Declaration(buffer));
    return "";
  }
  const string type = ElementType(buffer->type), name = unit_.names(buffer);
  auto release = [&] { return Release(name + "owner", unit_); };
  if (buffer->is_slot) {
    code.Line(Fill("$0* $1 = 0; void* $1owner = 0;", {type, name}));
    return release();
  }
  const bool may_use_stack = !bound_.contains(buffer);
  double most_bytes = ByteSize(buffer->type);
  for (const Expr& extent : alloc.shape) most_bytes *= std::max<Wide>(extent->range.hi, 1);
  // Zeroed for captures, which must not record old stack contents. The runtime zeroes heap arrays.
  const string stack = "$0 $1[$2] __attribute__((aligned(" +
                       to_string(unit_.options.target.cpu.cache_line_bytes) + ")))" +
                       (unit_.options.probes.captures ? " = {0};" : ";");
  if (may_use_stack && most_bytes <= kStackBytes) {
    code.Line(Fill(stack,
                   {type, name, to_string(static_cast<int>(most_bytes) / ByteSize(buffer->type))}));
    return "";
  }
  const string bytes = Bytes(alloc);
  const string allocate =
      Fill("if (unlikely(!($0 = $0owner = $3(context, $1)))) $2",
           {name, bytes, FailAt(location, unit_), unit_.prelude.Service("allocate")});
  if (!may_use_stack || !in_loop) {
    code.Line(Fill("$0* $1; void* $1owner;", {type, name}));
    code.Line(allocate);
    return release();
  }
  code.Line(Fill(stack, {type, name + "stack", to_string(kStackBytes / ByteSize(buffer->type))}));
  code.Line(Fill("$0* $1 = $1stack; void* $1owner = 0;", {type, name}));
  code.Line(Fill("if ($0 > $1) $2", {bytes, to_string(kStackBytes), allocate}));
  return Fill("if ($0owner) $1", {name, release()});
}

string MemoryText::Discard(const Stmt& nest, const BufferSet& unused) {
  std::map<Buffer, int, ById> stores;
  const bool does_more = Contains(Block{nest}, [&](const Stmt& stmt) {
    const Store* store = As<Store>(stmt);
    if (!store) return !As<For>(stmt) && !As<Let>(stmt);
    ++stores[store->buffer];
    return store->reduce || !unused.contains(store->buffer) ||
           !Same(store->value, Number(store->buffer->type, 0));
  });
  if (!As<For>(nest) || does_more || unit_.options.target.IsGpu()) return "";
  std::vector<string> calls;
  for (const auto& [array, count] : stores) {
    calls.push_back(Fill("$0($1, $2)", {unit_.prelude.Service("discard"), Owner(array),
                                        to_string(writers_.at(array) > count)}));
  }
  return Join(calls, " && ");
}

string MemoryText::Declare(const View& view, Code& code) {
  const string name = unit_.names(view.buffer), base = unit_.names(view.base);
  if (view.buffer->address) return DefineFixed(view.buffer), "";
  code.Line(Fill("$0* $1 = $2 + $3;",
                 {ElementType(view.buffer->type), name, base, scalar_(view.offset)}));
  if (!view.base->is_slot) return "";
  code.Line(Fill("void* $0owner = $1owner;", {name, base}));
  code.Line(Fill("$0($1owner);", {unit_.prelude.Service("retain"), name}));
  return Release(name + "owner", unit_);
}

void MemoryText::Write(const Bind& bind, Code& code) {
  const string slot = unit_.names(bind.slot), owner = Owner(bind.base);
  code.Line(Fill("$0($1);", {unit_.prelude.Service("retain"), owner}));
  code.Line(Release(slot + "owner", unit_));
  code.Line(Fill("$0owner = $1, $0 = $2 + $3;",
                 {slot, owner, unit_.names(bind.base), scalar_(bind.offset)}));
}

void MemoryText::ToWord(const Expr& value, const string& words, int& position, Code& code) {
  const bool real = IsFloat(value->type);
  code.Line(Fill("$0[$1].$2 = $3;", {words, to_string(position++), real ? "f" : "i",
                                     scalar_(Cast(real ? Type::kF64 : Type::kI64, value))}));
}

void MemoryText::ToWords(const Buffer& buffer, const string& words, int& position, Code& code) {
  if (buffer->IsScalar()) return ToWord(Load(buffer), words, position, code);
  if (buffer->address) return;
  auto add = [&](const string& address) {
    code.Line(Fill("$0[$1].p = $2;", {words, to_string(position++), address}));
  };
  if (buffer->is_slot) add(unit_.names(buffer) + "owner");
  add(unit_.names(buffer));
}

void MemoryText::FromWords(const Buffer& buffer, const string& words, int& position, Code& code) {
  const string word = words + "[" + to_string(position++) + "]", name = unit_.names(buffer);
  if (buffer->is_slot) {
    code.Line(Release(name + "owner", unit_));
    return code.Line(
        Fill("$1owner = $0.p, $1 = $2[$3].p;", {word, name, words, to_string(position++)}));
  }
  code.Line(name + " = " + scalar_.FromWord(buffer->type, word) + ";");
}

}  // namespace docc
