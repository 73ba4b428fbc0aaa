#include "compiler/codegen/memory.h"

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

MemoryText::MemoryText(const Function& function, Unit& unit) : unit_(unit), scalar_(unit) {
  for (const Param& param : function.params) {
    if (param.buffer) positions_[param.buffer] = param.position;
  }
  Walk(function.body, [&](const Stmt& stmt) {
    const View* view = As<View>(stmt);
    if (view && !view->base->is_slot) holders_[view->buffer] = Holder(view->base);
    if (const Bind* bind = As<Bind>(stmt)) bound_.insert(Holder(bind->base));
  });
}

Buffer MemoryText::Holder(const Buffer& buffer) const {
  const auto found = holders_.find(buffer);
  return found == holders_.end() ? buffer : found->second;
}

string MemoryText::Owner(const Buffer& buffer) {
  const Buffer holder = Holder(buffer);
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
  return Fill("context->runtime->release($0owner);", {name});
}

string MemoryText::Declare(const Alloc& alloc, Location location, bool in_loop, Code& code) {
  const Buffer& buffer = alloc.buffer;
  if (buffer->IsScalar()) {
    code.Line(scalar_.Declaration(buffer));
    return "";
  }
  const string type = ElementType(buffer->type), name = unit_.names(buffer);
  const string release = Fill("context->runtime->release($0owner);", {name});
  if (buffer->is_slot) {
    code.Line(Fill("$0* $1 = 0; void* $1owner = 0;", {type, name}));
    return release;
  }
  const bool may_use_stack = !bound_.contains(buffer);
  double most_bytes = ByteSize(buffer->type);
  for (const Expr& extent : alloc.shape) most_bytes *= std::max<Wide>(extent->range.hi, 1);
  // A capture must not show what the stack held before. The runtime clears the heap's arrays.
  const string stack = string("$0 $1[$2] __attribute__((aligned(64)))") +
                       (unit_.options.probes.captures ? " = {0};" : ";");
  if (may_use_stack && most_bytes <= kStackBytes) {
    code.Line(Fill(stack,
                   {type, name, to_string(static_cast<int>(most_bytes) / ByteSize(buffer->type))}));
    return "";
  }
  const string bytes = Bytes(alloc);
  const string allocate =
      Fill("if (unlikely(!($0 = $0owner = context->runtime->allocate(context, $1)))) $2",
           {name, bytes, FailAt(location, unit_)});
  if (!may_use_stack || !in_loop) {
    code.Line(Fill("$0* $1; void* $1owner;", {type, name}));
    code.Line(allocate);
    return release;
  }
  code.Line(Fill(stack, {type, name + "stack", to_string(kStackBytes / ByteSize(buffer->type))}));
  code.Line(Fill("$0* $1 = $1stack; void* $1owner = 0;", {type, name}));
  code.Line(Fill("if ($0 > $1) $2", {bytes, to_string(kStackBytes), allocate}));
  return Fill("if ($0owner) $1", {name, release});
}

string MemoryText::Discard(const Stmt& nest, const BufferSet& unused) {
  BufferSet arrays;
  const bool does_more = Contains(Block{nest}, [&](const Stmt& stmt) {
    const Store* store = As<Store>(stmt);
    if (!store) return !As<For>(stmt) && !As<Let>(stmt);
    arrays.insert(store->buffer);
    return store->reduce || !unused.contains(store->buffer) ||
           !Same(store->value, Number(store->buffer->type, 0));
  });
  string condition;
  for (const Buffer& array :
       As<For>(nest) && !does_more && !unit_.options.launches ? arrays : BufferSet{})
    condition +=
        (condition.empty() ? "" : " && ") + Fill("context->runtime->discard($0)", {Owner(array)});
  return condition;
}

string MemoryText::Declare(const View& view, Code& code) {
  const string name = unit_.names(view.buffer), base = unit_.names(view.base);
  code.Line(Fill("$0* $1 = $2 + $3;",
                 {ElementType(view.buffer->type), name, base, scalar_(view.offset)}));
  if (!view.base->is_slot) return "";
  code.Line(Fill("void* $0owner = $1owner;", {name, base}));
  code.Line(Fill("context->runtime->retain($0owner);", {name}));
  return Fill("context->runtime->release($0owner);", {name});
}

void MemoryText::Write(const Bind& bind, Code& code) {
  const string slot = unit_.names(bind.slot), owner = Owner(bind.base);
  code.Line(
      Fill("context->runtime->retain($1), context->runtime->release($0owner);", {slot, owner}));
  code.Line(Fill("$0owner = $1, $0 = $2 + $3;",
                 {slot, owner, unit_.names(bind.base), scalar_(bind.offset)}));
}

void MemoryText::ToWords(const Buffer& buffer, const string& words, int& position, Code& code) {
  const string word = words + "[" + to_string(position++) + "]";
  if (buffer->is_slot) {
    return code.Line(Fill("$0.p = $1owner, $2[$3].p = $1;",
                          {word, unit_.names(buffer), words, to_string(position++)}));
  }
  const bool real = IsFloat(buffer->type);
  code.Line(word + (real ? ".f = " : ".i = ") +
            scalar_(Cast(real ? Type::kF64 : Type::kI64, Load(buffer))) + ";");
}

void MemoryText::FromWords(const Buffer& buffer, const string& words, int& position, Code& code) {
  const string word = words + "[" + to_string(position++) + "]", name = unit_.names(buffer);
  if (buffer->is_slot) {
    code.Line(Fill("context->runtime->release($0owner);", {name}));
    return code.Line(
        Fill("$1owner = $0.p, $1 = $2[$3].p;", {word, name, words, to_string(position++)}));
  }
  code.Line(name + " = " + scalar_.FromWord(buffer->type, word) + ";");
}

}  // namespace docc
