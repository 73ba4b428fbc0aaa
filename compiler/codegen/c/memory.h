// C that obtains, shares and gives back memory.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/codegen/c/scalar.h"
#include "compiler/codegen/c/unit.h"

namespace docc {

// `return ...;` for a failure whose cause the runtime or the caller has recorded.
std::string FailAt(Location location, Unit& unit);
// The statement that gives up one reference to a block of memory.
std::string Release(const std::string& owner, Unit& unit);

class MemoryText {
 public:
  MemoryText(const Function& function, Unit& unit);

  // Each returns the statement that ends the buffer's hold on its memory, if it needs one.
  std::string Declare(const Alloc& alloc, Location location, bool in_loop, Code& code);
  std::string Declare(const View& view, Code& code);
  // For an array that may come to be on either side.
  std::string DeclareForGpu(const Alloc& alloc, Location location, Code& code);

  // For a nest that only stores zeros into arrays that are `unused` so far: a condition that has
  // the runtime do that instead, and tells whether it did. Otherwise nothing.
  std::string Discard(const Stmt& nest, const BufferSet& unused);

  void Write(const Bind& bind, Code& code);

  // The buffer that keeps this one's memory alive.
  Buffer Holder(const Buffer& buffer) const;
  std::string Owner(const Buffer& buffer);

  // These move a value or a buffer to or from words[position], and advance the position.
  void ToWord(const Expr& value, const std::string& words, int& position, Code& code);
  void ToWords(const Buffer& buffer, const std::string& words, int& position, Code& code);
  void FromWords(const Buffer& buffer, const std::string& words, int& position, Code& code);

 private:
  std::string Bytes(const Alloc& alloc);

  Unit& unit_;
  ScalarText scalar_;
  std::map<Buffer, int, ById> positions_;  // Of the parameters.
  std::map<Buffer, Buffer, ById> holders_;
  std::map<Buffer, int, ById> writers_;  // How many statements write each holder's memory.
  BufferSet bound_;                      // Those whose memory may outlive their block.
};

}  // namespace docc
