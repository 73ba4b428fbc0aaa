#include "compiler/codegen/isa/isa.h"

#include <algorithm>
#include <cctype>

#include "compiler/codegen/isa/x86.h"
#include "compiler/ir/errors.h"

namespace docc::isa {
namespace {

constexpr Table kPortable{.name = "portable"};
constexpr const Table* kTables[] = {&kPortable, &kAvx2, &kAvx512};

// To the machine, an index is an i64.
Type Listed(Type type) { return type == Type::kIndex ? Type::kI64 : type; }

}  // namespace

const Instruction* Table::Find(Operation operation, Type type, int bytes) const {
  for (const Instruction& row : instructions) {
    if (row.operation == operation && row.type == Listed(type) && (row.widths & bytes)) return &row;
  }
  return extends ? extends->Find(operation, type, bytes) : nullptr;
}

const Conversion* Table::Find(Type from, Type to, int bytes) const {
  for (const Conversion& row : conversions) {
    if (row.from == Listed(from) && row.to == Listed(to) && (row.widths & bytes)) return &row;
  }
  return extends ? extends->Find(from, to, bytes) : nullptr;
}

const Table& TableNamed(std::string_view name) {
  const auto* table = std::ranges::find(kTables, name, &Table::name);
  if (table == std::end(kTables))
    throw InternalError("no instruction table named " + std::string(name));
  return **table;
}

std::string Expand(const Instruction& row,
                   const std::vector<std::pair<std::string_view, std::string>>& values) {
  std::string text;
  std::string_view rest = row.text;
  for (size_t dollar; (dollar = rest.find('$')) != rest.npos;) {
    size_t end = dollar + 1;
    while (end < rest.size() && std::isalpha(rest[end])) ++end;
    const std::string_view name = rest.substr(dollar + 1, end - dollar - 1);
    const auto value = std::ranges::find_if(values, [&](auto& each) { return each.first == name; });
    if (value == values.end()) throw InternalError("unknown operand in " + std::string(row.text));
    text.append(rest.substr(0, dollar)).append(value->second);
    rest.remove_prefix(end);
  }
  return text.append(rest);
}

}  // namespace docc::isa
