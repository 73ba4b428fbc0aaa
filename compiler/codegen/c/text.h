// Tools for writing C.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace docc {

// Replaces $0 to $9 in `pattern` by the arguments.
std::string Fill(std::string_view pattern, const std::vector<std::string>& arguments);
std::string Join(const std::vector<std::string>& parts, std::string_view separator = ", ");
// Joins part(0) to part(count - 1).
std::string Join(int count, const std::function<std::string(int)>& part,
                 std::string_view separator = ", ");

// C typedefs for the IR's types, and the macro `unlikely`.
extern const std::string_view kBasicTypes;
// Splits declarations that the preprocessor turned into one string, to have a line for each.
std::string AsLines(std::string_view declarations);

// Indented lines.
class Code {
 public:
  explicit Code(int depth = 0) : depth_(depth) {}

  void Line(std::string_view line);
  // `head {`
  void Open(std::string_view head = "");
  // `} else {`
  void Else();
  void Close();

  const std::string& text() const { return text_; }

 private:
  std::string text_;
  int depth_;
};

// The types and helper functions at the top of one file. Only those in use are included, as every
// line costs the C compiler time.
class Prelude {
 public:
  explicit Prelude(bool on_device) : on_device_(on_device) {}

  // Adds the definition unless `name` has one, and returns the name.
  std::string Define(const std::string& name, const std::function<std::string()>& definition);
  // Defines `static inline result name(parameters) { body }`.
  std::string Function(const std::string& result, const std::string& name,
                       const std::string& parameters, const std::function<std::string()>& body);
  // A C expression for the address of a routine of the math library.
  std::string Import(const std::string& symbol);
  // The C name of a function that runtime/core/abi.h declares as docc_`name`.
  std::string Service(const std::string& name);
  // The C name of an external function, whose inputs and outputs are arrays of `docc_word`.
  std::string External(const std::string& name);

  const std::string& definitions() const { return definitions_; }
  // The top of a file for the CPU. With `is_linked`, the linker resolves the imports; otherwise our
  // loader does.
  std::string Text(bool is_linked) const;

 private:
  bool on_device_;
  std::unordered_set<std::string> defined_;
  std::string definitions_;
  std::vector<std::string> imports_;
  std::set<std::string> services_, externals_;
};

}  // namespace docc
