#include "compiler/codegen/isa/isa.h"

#include <gtest/gtest.h>

#include "compiler/ir/errors.h"
#include "compiler/target/target.h"

namespace docc::isa {
namespace {

// The cost model goes by what a level says that it has. Without the row, the code would be right,
// but slower than the scheduler thinks.
TEST(Tables, HaveWhatTheirLevelsPromise) {
  constexpr std::pair<Op, Operation> kOnFloats[] = {{Op::kSqrt, kSqrt},   {Op::kRint, kRint},
                                                    {Op::kFloor, kFloor}, {Op::kCeil, kCeil},
                                                    {Op::kTrunc, kTrunc}, {Op::kFma, kFma}};
  for (const Cpu& cpu : CpuLevels()) {
    SCOPED_TRACE(std::string(cpu.level));
    const Table& table = TableNamed(cpu.isa);
    for (int bytes = 16; bytes <= cpu.vector_bytes; bytes *= 2) {
      auto has = [&](Operation operation, Type type) {
        return table.Find(operation, type, bytes) != nullptr;
      };
      for (const Type type : {Type::kF32, Type::kF64}) {
        for (const auto& [op, operation] : kOnFloats)
          EXPECT_EQ(has(operation, type), cpu.HasVectorInstruction(op));
        EXPECT_EQ(has(kSleefSuffix, type), cpu.has_vector_math);
      }
      for (const Type type : {Type::kI8, Type::kI16, Type::kI32, Type::kI64}) {
        const bool promised = cpu.HasMaskedMoves(type, bytes / ByteSize(type));
        EXPECT_EQ(has(kMaskedLoad, type), promised);
        EXPECT_EQ(has(kMaskedStore, type), promised);
      }
      EXPECT_EQ(has(kMulLowHalves, Type::kU64), cpu.HasVectorInstruction(Op::kMulHigh));
      EXPECT_TRUE(cpu.bools_per_store == 1 || has(kShuffleBytes, Type::kI8));
    }
    EXPECT_EQ(table.Find(kStream, Type::kI8, cpu.vector_bytes) != nullptr,
              cpu.has_streaming_stores);
    EXPECT_EQ(!table.stream_fence.empty(), cpu.has_streaming_stores);
  }
}

TEST(Expand, ReplacesWholeNames) {
  const Instruction row{kMaskedStore, Type::kI32, 16, "store($address, $a)"};
  EXPECT_EQ(Expand(row, {{"a", "$x"}, {"address", "p"}}), "store(p, $x)");
  EXPECT_THROW(Expand(row, {{"a", "x"}}), InternalError);
}

}  // namespace
}  // namespace docc::isa
