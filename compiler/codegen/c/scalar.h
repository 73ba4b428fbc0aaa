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
  // May supply another spelling of a library function.
  using Library =
      std::function<std::optional<std::string>(const Expr&, const std::vector<std::string>&)>;

  explicit ScalarText(Unit& unit, Library library = nullptr)
      : unit_(unit), library_(std::move(library)) {}

  std::string operator()(const Expr& e) const;
  // The operation at the top of `e`, applied to other operands.
  std::string Operation(const Expr& e, const std::vector<std::string>& operands) const;
  std::string Element(const Buffer& buffer, const std::vector<Expr>& indices) const;
  // The value that a word of the ABI holds.
  std::string FromWord(Type type, const std::string& word) const;

  std::string Declaration(const Buffer& scalar) const;
  std::string Statement(const Store& store) const;

 private:
  // The element, inside the macro by which the GPU emulator sees a load or a store.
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

// Tells the helpers for one operation apart, where the shortcut depends on a constant operand.
std::string ShortcutName(const Expr& e);

// The C operator that is this operation for scalars and vectors alike, or nothing.
std::string_view InfixOperator(Op op);

}  // namespace docc
