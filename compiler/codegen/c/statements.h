// C for the statements of one C function.
#pragma once

#include <string>
#include <vector>

#include "compiler/codegen/c/memory.h"
#include "compiler/codegen/c/scalar.h"
#include "compiler/codegen/c/undo.h"
#include "compiler/codegen/c/unit.h"

namespace docc {

// The C function has `context` as a parameter, and returns a status.
class StatementText {
 public:
  // `counts` is false if the caller has already counted these operations for the profiler.
  StatementText(Unit& unit, MemoryText& memory, Code& code, bool counts = true);

  virtual ~StatementText() = default;

  UndoText* undo = nullptr;  // For the entry's own statements.

  void Write(const Block& block);
  // Copies a buffer to words[position] as MemoryText::ToWords does, and advances the position.
  virtual void ToWords(const Buffer& buffer, const std::string& words, int& position,
                       Location location);

 protected:
  virtual void Write(const Stmt& stmt);
  virtual void BeforeExternal(const Call&, Location) {}
  virtual void Capture(const Stmt& region, bool is_end);
  // Adds all of a statement's operations to the profiler's count at once, from its loop bounds.
  void Count(const Stmt& stmt);
  // Notes `release`, the C statement to write after the buffer's last use.
  void Hold(const Buffer& buffer, const std::string& release) {
    held_.push_back({buffer, release});
  }
  void Poll(const std::string& work, Location location);

  Unit& unit_;
  MemoryText& memory_;
  Code& code_;
  const ScalarText plain_;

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

  // Write the probes before and after a region. Other statements get none.
  void BeginRegion(const Stmt& stmt);
  void EndRegion(const Stmt& stmt, const std::function<void()>& release);
  bool IsTimed(const Stmt& stmt) const;

  void Write(const Check& check, Location location);
  void Write(const Call& call, Location location);
  void WriteExternal(const Call& call, Location location);
  void TakeResults(const Call& call);
  void Write(const Exit& exit);
  void WriteLoop(const Stmt& stmt);
  void WriteIterations(const For& loop, const std::string& begin, const std::string& end,
                       Location location, bool polls);
  void WriteUpTo(const For& loop, const std::string& end, Location location, bool polls);

  const ScalarText* scalar_ = &plain_;
  std::vector<Held> held_;
  std::vector<OpenScope> scopes_;
  int loop_depth_ = 0;
  // In an innermost loop that polls only after many iterations.
  bool polls_rarely_ = false;
  Stmt region_;               // The region being written, or null.
  size_t region_scopes_ = 0;  // How many scopes were open when it began.
  bool counts_;               // Whether the operations here are yet to be counted.
};

}  // namespace docc
