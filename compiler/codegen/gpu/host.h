// The host code of a GPU target.
#pragma once

#include "compiler/codegen/c/statements.h"
#include "compiler/codegen/gpu/kernel.h"

namespace docc {

// It launches the kernels, and has the runtime bring each array and scalar to the side that is
// about to use it. A loop without kernels is plain CPU code, on the host's copies.
class GpuHostText : public StatementText {
 public:
  GpuHostText(const Function& function, Unit& unit, MemoryText& memory, Code& code);

  // The definition of `docc_kernels`.
  std::string Kernels() const;

 private:
  void Write(const Stmt& stmt) override;
  void ToWords(const Buffer& buffer, const std::string& words, int& position,
               Location location) override;
  void BeforeExternal(const Call& call, Location location) override;
  void Capture(const Stmt& region, bool is_end) override;

  void WriteLaunch(const Stmt& stmt);
  void WriteProducts(const Contract& product, Location location);
  void WriteOnHost(const Stmt& stmt);

  // Opens a block, in which all that a statement uses from outside is on the host.
  void OpenOnHost(const Stmt& stmt, const BufferSet& arrays, const BufferSet& scalars);
  // Declares `placed`, with the arrays' addresses on one side.
  void Place(const BufferSet& arrays, const Stmt& user, bool on_device);
  void Fetch(const Buffer& scalar, Location location);
  // Emits code that copies the values that `e` reads to the host, and returns `e` over the copies.
  Expr Fetched(const Expr& e, Location location);
  void CallGpu(const std::string& service, const std::string& arguments, Location location);
  void NoteHostWork(Location location);
  std::string Flag(const Buffer& scalar);

  std::string name_;
  const DeviceState state_;
  Unit device_;
  std::string kernels_;
  bool on_host_ = false;
  // Whether the statement is an external other than a host call. It touches no array's elements.
  bool in_runtime_call_ = false;
};

}  // namespace docc
