// Moves a statement into a C function of its own, for the runtime to call back.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "compiler/codegen/c/unit.h"

namespace docc {

// The function takes the context, a closure that holds the statement's free variables, and some
// integers, such as the bounds of a chunk.
class Outline {
 public:
  // The closure leaves out `parameters`, and the buffers in `own`, which the body declares itself.
  Outline(const std::string& name, const Stmt& stmt, std::vector<Var> parameters,
          const BufferSet& own, Unit& unit);

  const std::string& name() const { return name_; }

  // Adds a variable of the caller's to the closure.
  void Capture(const std::string& type, const std::string& name);
  // Gives the function the C expression `value` for a captured variable. `c` points to the closure.
  void Replace(const std::string& name, const std::string& value);

  // Adds the function to the file. `extra`, unless it is empty, names one more `int` parameter.
  void Define(const std::string& extra, const std::function<void(Code&)>& body);
  // Declares and fills `closure`.
  void WriteClosure(Code& code) const;

 private:
  struct Field {
    std::string name;
    std::string declaration;
    std::string argument;
  };

  // Concatenates one member of every field, each between `before` and `after`.
  std::string Each(std::string Field::* part, const std::string& before,
                   const std::string& after = "") const;

  std::string name_;
  std::vector<Var> parameters_;
  Unit& unit_;
  std::vector<Field> fields_;
};

// The C parameter for an array, which is `restrict` unless it may alias one of `others`.
std::string ArrayParameter(const Buffer& array, const BufferSet& others, Unit& unit);

}  // namespace docc
