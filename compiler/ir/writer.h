// For passes that write new loops.
#pragma once

#include <functional>
#include <string>

#include "compiler/ir/stmt.h"

namespace docc {

// Adds statements to a block, all at one place in the source.
class BlockWriter {
 public:
  using Body = std::function<void(BlockWriter&, const Expr& counter)>;

  explicit BlockWriter(Location location) : location_(location) {}

  void Add(StmtNode::Kind kind) { block_.push_back(MakeStmt(std::move(kind), location_)); }
  void Add(const Block& more) { block_.insert(block_.end(), more.begin(), more.end()); }
  // A variable with this value, unless the value is a variable or a constant.
  Expr Name(std::string name, const Expr& value);
  void Loop(std::string name, const Expr& begin, const Expr& end, const Schedule& schedule,
            const Body& body);

  const Block& block() const { return block_; }

 private:
  Location location_;
  Block block_;
};

}  // namespace docc
