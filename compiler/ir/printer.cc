#include "compiler/ir/printer.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "compiler/ir/names.h"
#include "compiler/ir/syntax.h"
#include "compiler/ir/walk.h"

namespace docc {
namespace {

using std::string;
using std::to_string;

class Printer {
 public:
  explicit Printer(bool is_anonymous = false) : is_anonymous_(is_anonymous) {}

  string Text(const Function& function) {
    string text = "func " + Names({}).Fresh(function.name) + " {\n";
    NameOf(function.threads);
    // Scalars come first, since the layouts of arrays name them.
    for (const Param& param : function.params) {
      if (!param.var) continue;
      text += "  param " + to_string(param.position) + " " + NameOf(param.var) + ": " +
              string(Name(param.var->type)) + Bounds(param.var) + "\n";
    }
    for (const Param& param : function.params) {
      if (!param.buffer) continue;
      text += "  param " + to_string(param.position) + " " +
              Declaration(param.buffer, param.layout) + "\n";
    }
    for (const Buffer& result : function.results) {
      text += "  result " + Declaration(result, {}) + "\n";
    }
    for (const Expr& guard : function.guards) text += "  guard " + Text(guard) + "\n";
    if (function.undo != Undo::kNothing)
      text += function.undo == Undo::kAll ? "  undo all\n" : "  undo params\n";
    text += Lines(function.body, "  ");
    for (const Buffer& array : function.streams) text += "  streams " + NameOf(array) + "\n";
    return text + "}\n";
  }

  string Text(const Expr& e, int context = 0) {
    if (IsConst(e)) return Literal(e);
    if (e->var) return NameOf(e->var);
    if (e->buffer) return Element(e->buffer, e->args);
    for (const Infix& infix : kInfixes) {
      if (infix.op != e->op) continue;
      string text = Text(e->args[0], infix.level + (infix.level == kComparisonLevel));
      text += " " + string(infix.symbol) + " ";
      text += Text(e->args[1], infix.level + 1);
      return infix.level < context ? "(" + text + ")" : text;
    }
    return string(e->op == Op::kCast ? Name(e->type) : Info(e->op).name) + "(" + List(e->args) +
           ")";
  }

 private:
  static string Literal(const Expr& e) {
    if (e->type == Type::kBool) return IsTrue(e) ? "true" : "false";
    const string digits = IsFloat(e->type) ? Digits(e->real, e->type) : Digits(e->range.lo);
    const bool plain = e->type == Type::kIndex || e->type == Type::kF64;
    return plain ? digits : digits + ":" + string(Name(e->type));
  }

  static string Bounds(const Var& var) {
    if (!IsInteger(var->type) || var->range == FullRange(var->type)) return "";
    return " in " + Digits(var->range.lo) + " .. " + Digits(var->range.hi);
  }

  string List(const std::vector<Expr>& list) {
    string text;
    for (const Expr& e : list) text += (text.empty() ? "" : ", ") + Text(e);
    return text;
  }

  string List(const std::vector<Buffer>& list) {
    string text;
    for (const Buffer& buffer : list) text += (text.empty() ? "" : ", ") + NameOf(buffer);
    return "(" + text + ")";
  }

  string Element(const Buffer& buffer, const std::vector<Expr>& indices) {
    const string name = NameOf(buffer);
    return name + "[" + List(indices) + "]";
  }

  string Declaration(const Buffer& buffer, const Layout& layout) {
    string text = NameOf(buffer) + ": ";
    if (buffer->is_slot) return text + "slot " + string(Name(buffer->type));
    text += string(Name(buffer->type)) + "[" + List(layout.shape) + "]";
    if (!layout.strides.empty()) text += " strides [" + List(layout.strides) + "]";
    if (buffer->address) text += " at " + std::to_string(*buffer->address);
    if (buffer->overlaps_itself) text += " overlapping";
    std::vector<Buffer> aliases = buffer->aliases;
    std::erase_if(aliases, [&](const Buffer& other) { return !declared_.contains(other); });
    std::ranges::sort(aliases, ById());
    if (!aliases.empty()) text += " aliases " + List(aliases);
    declared_.insert(buffer);
    return text;
  }

  string Lines(const Block& block, const string& indent) {
    string text;
    for (const Stmt& stmt : block) {
      const auto [file, line] = stmt->location;
      text += indent + std::visit([&](const auto& kind) { return Head(kind); }, stmt->kind);
      if (line && !is_anonymous_)
        text += " @" + (file ? to_string(file) + ":" : "") + to_string(line);
      if (const Contract* product = As<Contract>(stmt)) {
        const string epilogue = Lines(product->epilogue, indent + "  ");
        text += epilogue.empty() ? " {}\n" : " {\n" + epilogue + indent + "}\n";
        continue;
      }
      bool first = true;
      ForEachBlock(stmt, [&](const Block& inner) {
        if (first || !inner.empty()) {
          text += (first ? " {\n" : " else {\n") + Lines(inner, indent + "  ") + indent + "}";
        }
        first = false;
      });
      text += "\n";
    }
    return text;
  }

  string Head(const Let& let) {
    const string value = Text(let.value);
    return "let " + NameOf(let.var) + " = " + value;
  }
  string Head(const Alloc& alloc) { return "alloc " + Declaration(alloc.buffer, {alloc.shape}); }
  string Head(const View& view) {
    const string text = "view " + Declaration(view.buffer, view.layout);
    return text + " = " + NameOf(view.base) + " + " + Text(view.offset);
  }
  string Head(const Bind& bind) {
    return "bind " + NameOf(bind.slot) + " = " + NameOf(bind.base) + " + " + Text(bind.offset);
  }
  string Head(const Store& store) {
    const string op = store.reduce ? string(Info(*store.reduce).name) : "";
    return Element(store.buffer, store.indices) + " " + op + "= " + Text(store.value);
  }
  string Head(const For& loop) {
    const string range = Range({loop.var, loop.begin, loop.end});
    return "for " + range +
           std::visit([&](const auto& each) { return Words(each); }, loop.schedule);
  }
  string Head(const Repeat&) { return "repeat"; }
  string Head(const If& branch) { return "if " + Text(branch.condition); }
  string Head(const Scope& scope) { return "scope " + to_string(labels_[scope.label] = scopes_++); }
  string Head(const Exit& exit) { return "exit " + to_string(labels_[exit.label]); }
  string Head(const Check& check) {
    const string details = check.details.empty() ? "" : " (" + List(check.details) + ")";
    return "check " + Text(check.condition) + " site " + to_string(check.site) + details;
  }
  string Head(const Call& call) {
    string text = (call.is_external ? "extern " : "call ") + Names({}).Fresh(call.callee);
    text += "(" + List(call.values) + ")";
    text += ListAfter(" reads ", call.reads);
    text += ListAfter(" writes ", call.writes);
    text += ListAfter(" to ", call.results);
    return text + (call.fails ? " fails" : "") + (call.opaque ? " opaque" : "");
  }
  string Head(const Contract& product) {
    string text;
    for (const Axis& axis : product.Axes()) text += (text.empty() ? "" : ", ") + Range(axis);
    text = "contract (" + text + ") " + Text(product.c) + (product.clears ? " = " : " add= ");
    text += "product(" + List({product.alpha, product.a, product.b}) + ")";
    if (product.scaled) text += product.scaled == Contract::kA ? " scales_a" : " scales_b";
    return text + (product.by_columns ? " by_columns" : "") + Words(product.epilogue_schedule);
  }

  string Range(const Axis& axis) {
    string text = NameOf(axis.var) + " in " + Text(axis.begin);
    return text + " .. " + Text(axis.end);
  }
  string ListAfter(const string& word, const std::vector<Buffer>& list) {
    return list.empty() ? "" : word + List(list);
  }
  string Words(const CpuSchedule& schedule) {
    string text;
    if (schedule.in_order) text += " in_order";
    if (schedule.fixed) text += " fixed";
    if (schedule.parallel) text += " parallel";
    text += ListAfter(" totals ", schedule.totals);
    if (schedule.parallel_inner) text += " parallel_inner";
    if (schedule.lanes > 1) {
      text += " vector(" + to_string(schedule.lanes) + ", " + to_string(schedule.unroll) + ")";
    }
    if (schedule.masked) text += " masked";
    if (schedule.jam > 1) text += " jam " + to_string(schedule.jam);
    return text;
  }
  string Words(const GpuSchedule& schedule) {
    string text = " " + string(kGpuLevels[schedule.level]);
    if (schedule.vector > 1) text += " vector(" + to_string(schedule.vector) + ")";
    text += ListAfter(" atomics ", schedule.atomics);
    return text + ListAfter(" fills ", schedule.fills);
  }

  // Anonymous text tells variables apart only by their order.
  template <typename T>
  string NameOf(const T& named) {
    return is_anonymous_ ? names_.Get(named->id, "") : names_(named);
  }

  const bool is_anonymous_;
  Names names_{{std::begin(kKeywords), std::end(kKeywords)}};
  BufferSet declared_;
  std::map<int, int> labels_;
  int scopes_ = 0;
};

}  // namespace

std::string Print(const Function& function) { return Printer().Text(function); }

std::string Print(const Module& module) {
  std::string text;
  for (const Function& function : module.functions)
    text += (text.empty() ? "" : "\n") + Print(function);
  return text;
}

std::string PrintAnonymous(const Function& function) { return Printer(true).Text(function); }

std::string Print(const Expr& e) { return Printer().Text(e); }

std::string Digits(Wide value) {
  return value < 0 ? to_string(static_cast<int64_t>(value))
                   : to_string(static_cast<uint64_t>(value));
}

std::string Digits(double value, Type type) {
  char digits[32];
  char* const limit = std::end(digits);
  const string text(digits, type == Type::kF32
                                ? std::to_chars(digits, limit, static_cast<float>(value)).ptr
                                : std::to_chars(digits, limit, value).ptr);
  return std::isfinite(value) && text.find_first_of(".e") == string::npos ? text + ".0" : text;
}

}  // namespace docc
