// C for the statements of one C function.
#pragma once

#include <string>
#include <vector>

#include "compiler/codegen/memory.h"
#include "compiler/codegen/scalar.h"
#include "compiler/codegen/unit.h"

namespace docc {

// The C function has `context` as a parameter, and returns a status.
class StatementText {
 public:
  StatementText(Unit& unit, MemoryText& memory, Code& code);

  void Write(const Block& block);

 private:
  struct Held {
    Buffer buffer;
    std::string release;
  };
  struct OpenScope {
    int label;
    std::string c_label;
    size_t held;  // How many buffers were held when it began.
  };

  void Write(const Stmt& stmt);
  void Write(const Check& check, Location location);
  void Write(const HostCall& call, Location location);
  void Write(const Exit& exit);
  void WriteLoop(const Stmt& stmt);
  void WriteIterations(const For& loop, const std::string& begin, const std::string& end,
                       Location location, bool polls);
  void WriteUpTo(const For& loop, const std::string& end, Location location, bool polls);
  void Poll(const std::string& work, Location location);

  Unit& unit_;
  MemoryText& memory_;
  Code& code_;
  const ScalarText plain_;
  const ScalarText* scalar_ = &plain_;
  std::vector<Held> held_;
  std::vector<OpenScope> scopes_;
  int loop_depth_ = 0;
};

}  // namespace docc
