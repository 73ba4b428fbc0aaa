#include "compiler/ir/parser.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>

#include "compiler/ir/errors.h"
#include "compiler/ir/syntax.h"
#include "compiler/ir/verifier.h"

namespace docc {
namespace {

using std::string;

bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsWord(char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '_'; }

class Tokens {
 public:
  explicit Tokens(std::string_view text) : rest_(text) { Advance(); }

  int line() const { return line_; }
  const string& Peek() const { return token_; }

  string Next() {
    if (token_.empty()) throw InvalidInput("the text ends too early");
    const string token = token_;
    line_ = next_line_;
    Advance();
    return token;
  }

  bool Accept(std::string_view token) {
    if (token_ != token) return false;
    Next();
    return true;
  }

  void Expect(std::string_view token) {
    const string found = Next();
    if (found != token) throw InvalidInput("expected '" + string(token) + "', not '" + found + "'");
  }

 private:
  char At(size_t i) const { return i < rest_.size() ? rest_[i] : '\0'; }

  void Advance() {
    for (bool comment = false; !rest_.empty(); rest_.remove_prefix(1)) {
      comment = (comment || At(0) == '#') && At(0) != '\n';
      if (!comment && !std::isspace(static_cast<unsigned char>(At(0)))) break;
      next_line_ += At(0) == '\n';
    }
    size_t n = !rest_.empty();
    if (IsDigit(At(0))) {
      while (IsWord(At(n)) || (At(n) == '.' && At(n + 1) != '.') ||
             (At(n - 1) == 'e' && (At(n) == '+' || At(n) == '-'))) {
        ++n;
      }
    } else if (IsWord(At(0))) {
      while (IsWord(At(n))) ++n;
    } else {
      for (std::string_view pair : {"==", "!=", "<=", ".."}) n += rest_.starts_with(pair);
    }
    token_ = rest_.substr(0, n);
    rest_.remove_prefix(n);
  }

  std::string_view rest_;
  string token_;
  int line_ = 1;
  int next_line_ = 1;
};

template <typename T>
T ToNumber(const string& digits) {
  T value{};
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value);
  if (error != std::errc() || stop != end) throw InvalidInput("'" + digits + "' is not a number");
  return value;
}

class Parser {
 public:
  explicit Parser(Tokens& tokens) : in_(tokens) {}

  Function ReadFunction() {
    Function function;
    vars_[function.threads->name] = function.threads;
    in_.Expect("func");
    function.name = in_.Next();
    in_.Expect("{");
    while (in_.Accept("param")) function.params.push_back(ReadParam());
    while (in_.Accept("result")) function.results.push_back(ReadDeclaration().first);
    while (in_.Accept("guard")) function.guards.push_back(ReadExpr());
    if (in_.Accept("undo")) {
      function.undo = in_.Accept("all") ? Undo::kAll : Undo::kParams;
      if (function.undo == Undo::kParams) in_.Expect("params");
    }
    while (in_.Peek() != "}" && in_.Peek() != "streams") function.body.push_back(ReadStmt());
    while (in_.Accept("streams")) function.streams.push_back(ReadBuffer());
    in_.Expect("}");
    return function;
  }

 private:
  int ReadInt() { return ToNumber<int>(in_.Next()); }

  Wide ReadWide() {
    const bool negative = in_.Accept("-");
    const Wide magnitude = ToNumber<uint64_t>(in_.Next());
    return negative ? -magnitude : magnitude;
  }

  Type ReadType() {
    const string name = in_.Next();
    if (const auto type = TypeNamed(name)) return *type;
    throw InvalidInput("'" + name + "' is not a type");
  }

  template <typename T>
  static T Find(const std::map<string, T>& table, const string& name) {
    const auto found = table.find(name);
    if (found == table.end()) throw InvalidInput("'" + name + "' is not declared");
    return found->second;
  }

  template <typename F>
  auto ReadList(std::string_view open, std::string_view close, F read) {
    std::vector<decltype(read())> list;
    in_.Expect(open);
    while (!in_.Accept(close)) {
      if (!list.empty()) in_.Expect(",");
      list.push_back(read());
    }
    return list;
  }

  std::vector<Expr> ReadExprs(std::string_view open, std::string_view close) {
    return ReadList(open, close, [&] { return ReadExpr(); });
  }

  Buffer ReadBuffer() { return Find(buffers_, in_.Next()); }

  std::vector<Buffer> ReadBuffers() {
    return ReadList("(", ")", [&] { return ReadBuffer(); });
  }

  Param ReadParam() {
    Param param{ReadInt()};
    const string name = in_.Next();
    in_.Expect(":");
    const Type type = ReadType();
    if (in_.Peek() == "[") {
      std::tie(param.buffer, param.layout) = ReadArray(name, type);
      return param;
    }
    Interval range = FullRange(type);
    if (in_.Accept("in")) {
      range.lo = ReadWide();
      in_.Expect("..");
      range.hi = ReadWide();
    }
    param.var = vars_[name] = MakeVar(name, type, range);
    return param;
  }

  std::pair<Buffer, Layout> ReadDeclaration() {
    const string name = in_.Next();
    in_.Expect(":");
    if (!in_.Accept("slot")) return ReadArray(name, ReadType());
    return {buffers_[name] = MakeBuffer({.name = name, .type = ReadType(), .is_slot = true}), {}};
  }

  std::pair<Buffer, Layout> ReadArray(const string& name, Type type) {
    Layout layout{ReadExprs("[", "]")};
    if (in_.Accept("strides")) layout.strides = ReadExprs("[", "]");
    BufferNode node{.name = name, .type = type, .rank = static_cast<int>(layout.shape.size())};
    if (in_.Accept("at")) node.address = ToNumber<int>(in_.Next());
    node.overlaps_itself = in_.Accept("overlapping");
    if (in_.Accept("aliases")) node.aliases = ReadBuffers();
    return {buffers_[name] = MakeBuffer(std::move(node)), std::move(layout)};
  }

  Expr ReadLiteral(const string& digits) {
    const bool real = digits.find_first_of(".en") != string::npos;
    const Type type = in_.Accept(":") ? ReadType() : real ? Type::kF64 : Type::kIndex;
    if (type == Type::kF32) return FloatConst(type, ToNumber<float>(digits));
    if (IsFloat(type)) return FloatConst(type, ToNumber<double>(digits));
    if (digits[0] == '-') return IntConst(type, ToNumber<int64_t>(digits));
    return IntConst(type, ToNumber<uint64_t>(digits));
  }

  Expr ReadOperand() {
    const string word = in_.Next();
    if (word == "(") {
      const Expr inner = ReadExpr();
      in_.Expect(")");
      return inner;
    }
    if (word == "true" || word == "false") return Bool(word == "true");
    if (word == "-") return ReadLiteral(word + in_.Next());
    if (IsDigit(word[0]) || word == "inf" || word == "nan") return ReadLiteral(word);
    if (in_.Peek() == "[") return Load(Find(buffers_, word), ReadExprs("[", "]"));
    if (in_.Peek() != "(") return Ref(Find(vars_, word));
    const std::vector<Expr> args = ReadExprs("(", ")");
    if (const auto op = OpNamed(word)) return Apply(*op, args);
    if (const auto type = TypeNamed(word); type && args.size() == 1) return Cast(*type, args[0]);
    throw InvalidInput("'" + word + "' is not an operation");
  }

  Expr ReadExpr(int level = 0) {
    Expr left = ReadOperand();
    for (bool more = true; more;) {
      more = false;
      for (const Infix& infix : kInfixes) {
        if (infix.level < level || !in_.Accept(infix.symbol)) continue;
        left = Apply(infix.op, {left, ReadExpr(infix.level + 1)});
        more = true;
      }
    }
    return left;
  }

  Block ReadBlock() {
    Block block;
    in_.Expect("{");
    while (!in_.Accept("}")) block.push_back(ReadStmt());
    return block;
  }

  std::vector<Buffer> ReadBuffersAfter(std::string_view word) {
    return in_.Accept(word) ? ReadBuffers() : std::vector<Buffer>();
  }

  std::vector<int> ReadInts(size_t count, const string& problem) {
    const std::vector<int> numbers = ReadList("(", ")", [&] { return ReadInt(); });
    if (numbers.size() != count) throw InvalidInput(problem);
    return numbers;
  }

  Axis ReadAxis() {
    Axis axis;
    const string name = in_.Next();
    in_.Expect("in");
    axis.begin = ReadExpr();
    in_.Expect("..");
    axis.end = ReadExpr();
    axis.var = vars_[name] = MakeCounter(name, axis.begin, axis.end);
    return axis;
  }

  CpuSchedule ReadCpuSchedule() {
    CpuSchedule schedule;
    schedule.in_order = in_.Accept("in_order");
    schedule.fixed = in_.Accept("fixed");
    schedule.parallel = in_.Accept("parallel");
    schedule.totals = ReadBuffersAfter("totals");
    schedule.parallel_inner = in_.Accept("parallel_inner");
    if (in_.Accept("vector")) {
      const std::vector<int> numbers = ReadInts(2, "vector takes lanes and an unroll count");
      schedule.lanes = numbers[0];
      schedule.unroll = numbers[1];
    }
    schedule.masked = in_.Accept("masked");
    if (in_.Accept("jam")) schedule.jam = ReadInt();
    return schedule;
  }

  Schedule ReadSchedule() {
    const auto* level = std::ranges::find(kGpuLevels, in_.Peek());
    if (level == std::end(kGpuLevels)) return ReadCpuSchedule();
    in_.Next();
    GpuSchedule schedule{static_cast<GpuSchedule::Level>(level - kGpuLevels)};
    if (in_.Accept("vector")) schedule.vector = ReadInts(1, "on a GPU, vector takes one width")[0];
    schedule.atomics = ReadBuffersAfter("atomics");
    schedule.fills = ReadBuffersAfter("fills");
    return schedule;
  }

  Call ReadCall(bool is_external) {
    // The items of a braced list are evaluated in order.
    return {in_.Next(),
            is_external,
            ReadExprs("(", ")"),
            ReadBuffersAfter("reads"),
            ReadBuffersAfter("writes"),
            ReadBuffersAfter("to"),
            in_.Accept("fails"),
            in_.Accept("opaque")};
  }

  Contract ReadContractHead() {
    const std::vector<Axis> axes = ReadList("(", ")", [&] { return ReadAxis(); });
    if (axes.size() != 3 && axes.size() != 4) throw InvalidInput("contract takes 3 or 4 axes");
    Contract product{.row = axes.end()[-3], .column = axes.end()[-2], .inner = axes.back()};
    if (axes.size() == 4) product.batch = axes[0];
    product.c = ReadOperand();
    product.clears = !in_.Accept("add");
    in_.Expect("=");
    in_.Expect("product");
    const std::vector<Expr> factors = ReadExprs("(", ")");
    if (factors.size() != 3) throw InvalidInput("product takes a factor and two elements");
    product.alpha = factors[0];
    product.a = factors[1];
    product.b = factors[2];
    if (in_.Accept("scales_a")) product.scaled = Contract::kA;
    if (in_.Accept("scales_b")) product.scaled = Contract::kB;
    product.by_columns = in_.Accept("by_columns");
    product.epilogue_schedule = ReadCpuSchedule();
    return product;
  }

  Store ReadStore(const string& name) {
    Store store{Find(buffers_, name), ReadExprs("[", "]")};
    if ((store.reduce = OpNamed(in_.Peek()))) in_.Next();
    in_.Expect("=");
    store.value = ReadExpr();
    return store;
  }

  std::pair<Buffer, Expr> ReadAddress() {
    in_.Expect("=");
    const Buffer base = ReadBuffer();
    in_.Expect("+");
    return {base, ReadExpr()};
  }

  StmtNode::Kind ReadHead() {
    const string word = in_.Next();
    if (in_.Peek() == "[") return ReadStore(word);
    if (word == "for") {
      const Axis axis = ReadAxis();
      return axis.Around({}, ReadSchedule());
    }
    if (word == "call" || word == "extern") return ReadCall(word == "extern");
    if (word == "contract") return ReadContractHead();
    if (word == "repeat") return Repeat{};
    if (word == "if") return If{ReadExpr()};
    if (word == "scope") return Scope{ReadInt()};
    if (word == "exit") return Exit{ReadInt()};
    if (word == "let") {
      const string name = in_.Next();
      in_.Expect("=");
      const Expr value = ReadExpr();
      return Let{vars_[name] = MakeVar(name, value->type, value->range), value};
    }
    if (word == "alloc") {
      const auto [buffer, layout] = ReadDeclaration();
      return Alloc{buffer, layout.shape};
    }
    if (word == "view") {
      const auto [buffer, layout] = ReadDeclaration();
      const auto [base, offset] = ReadAddress();
      return View{buffer, base, offset, layout};
    }
    if (word == "bind") {
      const Buffer slot = ReadBuffer();
      const auto [base, offset] = ReadAddress();
      return Bind{slot, base, offset};
    }
    if (word == "check") {
      Check check{ReadExpr()};
      in_.Expect("site");
      check.site = ReadInt();
      if (in_.Peek() == "(") check.details = ReadExprs("(", ")");
      return check;
    }
    throw InvalidInput("no statement starts with '" + word + "'");
  }

  Stmt ReadStmt() {
    StmtNode::Kind kind = ReadHead();
    Location location;
    if (in_.Accept("@")) {
      location.line = ReadInt();
      if (in_.Accept(":")) location = {location.line, ReadInt()};
    }
    if (auto* loop = std::get_if<For>(&kind)) loop->body = ReadBlock();
    if (auto* loop = std::get_if<Repeat>(&kind)) loop->body = ReadBlock();
    if (auto* product = std::get_if<Contract>(&kind)) product->epilogue = ReadBlock();
    if (auto* scope = std::get_if<Scope>(&kind)) scope->body = ReadBlock();
    if (auto* branch = std::get_if<If>(&kind)) {
      branch->then_body = ReadBlock();
      if (in_.Accept("else")) branch->else_body = ReadBlock();
    }
    return MakeStmt(std::move(kind), location);
  }

  Tokens& in_;
  std::map<string, Var> vars_;
  std::map<string, Buffer> buffers_;
};

}  // namespace

Module ParseModule(std::string_view text) {
  Tokens tokens(text);
  Module module;
  try {
    do module.functions.push_back(Parser(tokens).ReadFunction());
    while (!tokens.Peek().empty());
  } catch (const InvalidInput& error) {
    throw InvalidInput("line " + std::to_string(tokens.line()) + " of the IR: " + error.what());
  }
  Verify(module);
  return module;
}

Function Parse(std::string_view text) {
  const Module module = ParseModule(text);
  if (module.functions.size() > 1) throw InvalidInput("the IR has more than one function");
  return module.entry();
}

}  // namespace docc
