// Moves a statement into a C function of its own, for the runtime to call back.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "compiler/codegen/c/unit.h"

namespace docc {

// The function takes a context, a closure with what the statement uses from outside, and some
// integers.
class Outline {
 public:
  // `parameters` and `own` are not taken from outside.
  Outline(const std::string& name, const Stmt& stmt, std::vector<Var> parameters,
          const BufferSet& own, Unit& unit);

  const std::string& name() const { return name_; }

  // Adds a variable of the caller's to the closure.
  void Capture(const std::string& type, const std::string& name);
  // Has the function see a captured variable as `value`, in which the closure is `c`.
  void Replace(const std::string& name, const std::string& value);

  // `extra` is one more parameter, an int, or empty.
  void Define(const std::string& extra, const std::function<void(Code&)>& body);
  // Declares and fills `closure`.
  void WriteClosure(Code& code) const;

 private:
  struct Field {
    std::string name;
    std::string declaration;
    std::string argument;
  };

  // Each field's part, between `before` and `after`.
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
