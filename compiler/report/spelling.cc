#include "compiler/report/spelling.h"

#include "compiler/ir/printer.h"
#include "compiler/ir/syntax.h"
#include "compiler/symbolic/linear.h"

namespace docc {
namespace {

using std::string;

constexpr int kMaxSize = 24;
constexpr int kSumLevel = 2, kProductLevel = 3;

// select(i < 0, i + n, i) is how a subscript counts from the end.
Expr WithoutWrapping(const Expr& e) {
  if (e->op != Op::kSelect || e->type != Type::kIndex) return e;
  const Expr gap = Canonical(Sub(e->args[1], e->args[2]));
  return e->args[0]->op == Op::kLt && gap->var ? e->args[2] : e;
}

}  // namespace

Spelling::Spelling(const Function& function, const std::set<Location>& written) {
  for (const Param& param : function.params) {
    if (!param.buffer) continue;
    positions_[param.buffer] = param.position;
    for (size_t d = 0; d < param.layout.shape.size(); ++d) {
      const Var& var = param.layout.shape[d]->var;
      if (var && var->name == param.buffer->name + "_n")
        extents_.emplace(var, param.buffer->name + ".shape[" + std::to_string(d) + "]");
    }
  }
  Walk(function.body, [&](const Stmt& stmt) {
    if (const For* loop = As<For>(stmt); loop && !written.contains(stmt->location))
      hidden_counters_.insert(loop->var);
    const Let* let = As<Let>(stmt);
    if (!let || IsFloat(let->var->type)) return;
    const Expr value = Expanded(let->value);
    if (value->size <= kMaxSize) unnamed_[let->var] = value;
  });
}

Expr Spelling::Expanded(const Expr& e) const {
  return Rewrite(Substitute(e, unnamed_), WithoutWrapping);
}

string Spelling::Sum(const Expr& index) const {
  const Linear sum = Linear::Of(index);
  string text;
  auto add = [&](int64_t factor, const string& atom) {
    text += text.empty() ? (factor < 0 ? "-" : "") : factor < 0 ? " - " : " + ";
    const string count = Digits(factor < 0 ? -Wide{factor} : Wide{factor});
    text += atom.empty() ? count : count == "1" ? atom : count + " * " + atom;
  };
  for (const bool positive : {true, false}) {
    for (const auto& [atom, factor] : sum.terms) {
      if (Same(atom, index)) return "";
      if ((factor > 0) == positive) add(factor, (*this)(atom, kProductLevel));
    }
  }
  if (sum.constant || text.empty()) add(sum.constant, "");
  return text;
}

string Spelling::operator()(const Expr& given, int level) const {
  const Expr e = Expanded(given);
  auto within = [&](int own, const string& text) { return own < level ? "(" + text + ")" : text; };
  if (IsConst(e)) return IsFloat(e->type) ? Digits(e->real, e->type) : Digits(e->range.lo);
  if (e->var) return extents_.contains(e->var) ? extents_.at(e->var) : e->var->name;
  if (e->op == Op::kCast) return (*this)(e->args[0], level);
  if (const string sum = e->type == Type::kIndex ? Sum(e) : ""; !sum.empty())
    return within(kSumLevel, sum);
  std::vector<Infix> infixes(std::begin(kInfixes), std::end(kInfixes));
  infixes.insert(infixes.end(),
                 {{Op::kFloorDiv, "//", kProductLevel}, {Op::kMod, "%", kProductLevel}});
  for (const Infix& infix : infixes) {
    if (infix.op != e->op) continue;
    return within(infix.level, (*this)(e->args[0], infix.level) + " " + string(infix.symbol) + " " +
                                   (*this)(e->args[1], infix.level + 1));
  }
  string list;
  for (const Expr& arg : e->args) list += (list.empty() ? "" : ", ") + (*this)(arg);
  if (e->buffer) return e->buffer->name + (list.empty() ? "" : "[" + list + "]");
  return string(Info(e->op).name) + "(" + list + ")";
}

Element Spelling::operator()(const Access& access) const {
  Element element{access.buffer->name, {}, -1, access.writes, access.location};
  if (positions_.contains(access.buffer)) element.position = positions_.at(access.buffer);
  for (const Expr& index : access.indices)
    element.subscripts.push_back(Uses(Expanded(index), hidden_counters_) ? ":" : (*this)(index));
  return element;
}

}  // namespace docc
