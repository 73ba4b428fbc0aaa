// C for expressions and stores, one value at a time.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "compiler/codegen/c/unit.h"

namespace docc {

// The C type of an element in memory, and of a variable.
std::string ElementType(Type type);
std::string ValueType(Type type);

// The text of a macro's expansion.
#define DOCC_QUOTE(macro) DOCC_QUOTE_AS_IS(macro)
#define DOCC_QUOTE_AS_IS(text) #text

class ScalarText {
 public:
  // A hook that may return other C for a call of a math library function.
  using Library =
      std::function<std::optional<std::string>(const Expr&, const std::vector<std::string>&)>;

  explicit ScalarText(Unit& unit, Library library = nullptr)
      : unit_(unit), library_(std::move(library)) {}

  std::string operator()(const Expr& e) const;
  // The root operation of `e`, applied to these C expressions in place of its own operands.
  std::string Operation(const Expr& e, const std::vector<std::string>& operands) const;
  std::string Element(const Buffer& buffer, const std::vector<Expr>& indices) const;
  // The value that a word of the ABI holds.
  std::string FromWord(Type type, const std::string& word) const;

  std::string Declaration(const Buffer& scalar) const;
  std::string Statement(const Store& store) const;

 private:
  // The element. In a GPU kernel it is wrapped in GET or PUT, so that the emulator sees the access.
  std::string Accessed(const char* macro, const Buffer& buffer,
                       const std::vector<Expr>& indices) const;
  // What goes in front of the name of a library function.
  std::string Builtin() const;
  std::string Literal(const Expr& e) const;
  std::string Convert(Type from, Type to, const std::string& operand) const;
  std::string IntegerOperation(const Expr& e, const std::vector<std::string>& operands) const;
  std::string RealOperation(const Expr& e, const std::vector<std::string>& operands) const;
  std::string WithShortcut(const Expr& e, const std::vector<std::string>& operands) const;
  std::string LibraryCall(const Expr& e, const std::vector<std::string>& operands) const;
  std::string Helper(const Expr& e, const std::vector<std::string>& operands,
                     std::string_view body) const;

  Unit& unit_;
  Library library_;
};

// A suffix for a helper's name. A power's formula (ir/shortcuts.h) depends on its constant
// exponent, so each exponent needs its own helper.
std::string ShortcutName(const Expr& e);

// The infix C operator for `op`, if one works on both scalars and vectors. Otherwise "".
std::string_view InfixOperator(Op op);

}  // namespace docc
