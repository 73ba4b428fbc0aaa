// C that allocates, shares and frees memory. Heap blocks are reference-counted, and an array's
// owner is the handle of its block (see runtime/core/abi.h).
#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/codegen/c/scalar.h"
#include "compiler/codegen/c/unit.h"

namespace docc {

// A `return` statement that records the source line of a failure, whose cause is already recorded.
std::string FailAt(Location location, Unit& unit);
// The statement that drops one reference to a block of memory.
std::string Release(const std::string& owner, Unit& unit);

class MemoryText {
 public:
  MemoryText(const Function& function, Unit& unit);

  // Each returns the statement that releases the buffer's memory, or "" if none is needed.
  std::string Declare(const Alloc& alloc, Location location, bool in_loop, Code& code);
  std::string Declare(const View& view, Code& code);
  // On a GPU target, for an array that may move between the host and the device.
  std::string DeclareForGpu(const Alloc& alloc, Location location, Code& code);

  // If the nest only stores zeros into arrays that are `unused` so far: a C condition that asks the
  // runtime for zero pages instead, and is true if it gave them. Otherwise "".
  std::string Discard(const Stmt& nest, const BufferSet& unused);

  void Write(const Bind& bind, Code& code);

  // The buffer that keeps this one's memory alive.
  Buffer Holder(const Buffer& buffer) const;
  std::string Owner(const Buffer& buffer);

  // These copy a value or a buffer to or from words[position], an array of the ABI's `docc_word`,
  // and advance the position.
  void ToWord(const Expr& value, const std::string& words, int& position, Code& code);
  void ToWords(const Buffer& buffer, const std::string& words, int& position, Code& code);
  void FromWords(const Buffer& buffer, const std::string& words, int& position, Code& code);

 private:
  // A view with a fixed address is a constant of the file, which all its functions share.
  void DefineFixed(const Buffer& view);
  std::string Bytes(const Alloc& alloc);

  Unit& unit_;
  ScalarText scalar_;
  std::map<Buffer, int, ById> positions_;  // Each parameter's position in the call.
  std::map<Buffer, Buffer, ById> holders_;
  std::map<Buffer, int, ById> writers_;  // How many statements write each holder's memory.
  BufferSet bound_;                      // Holders that a slot may keep alive for longer.
};

}  // namespace docc
