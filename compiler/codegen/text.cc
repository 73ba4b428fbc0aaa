#include "compiler/codegen/text.h"

#include <algorithm>

#include "compiler/runtime/abi.h"

namespace docc {

constexpr std::string_view kBasicTypes = R"(typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long i64;
typedef unsigned char u8;
typedef unsigned short u16, f16, bf16;
typedef unsigned u32;
typedef unsigned long u64;
typedef float f32;
typedef double f64;
#define unlikely(c) __builtin_expect(!!(c), 0)
)";

constexpr std::string_view kParts = R"(#ifdef DOCC_PARTS
#define DOCC_OUTLINED __attribute__((visibility("hidden")))
#define DOCC_BUILDS(percent) ((percent) * DOCC_PARTS / 100 == DOCC_PART)
#else
#define DOCC_OUTLINED static
#define DOCC_BUILDS(percent) 1
#endif
)";

std::string AsLines(std::string_view declarations) {
  std::string lines;
  int depth = 0;
  for (const char c : declarations) {
    depth += (c == '{') - (c == '}');
    lines += c == ' ' && depth == 0 && lines.back() == ';' ? '\n' : c;
  }
  return lines + "\n";
}

std::string Fill(std::string_view pattern, const std::vector<std::string>& arguments) {
  std::string text;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '$') {
      text += arguments.at(pattern[++i] - '0');
    } else {
      text += pattern[i];
    }
  }
  return text;
}

std::string Join(const std::vector<std::string>& parts, std::string_view separator) {
  return Join(std::ssize(parts), [&](int i) { return parts[i]; }, separator);
}

std::string Join(int count, const std::function<std::string(int)>& part,
                 std::string_view separator) {
  std::string text;
  for (int i = 0; i < count; ++i) text.append(i ? separator : "").append(part(i));
  return text;
}

void Code::Line(std::string_view line) { text_.append(2 * depth_, ' ').append(line).append("\n"); }

void Code::Open(std::string_view head) {
  Line(head.empty() ? "{" : std::string(head) + " {");
  ++depth_;
}

void Code::Else() {
  --depth_;
  Open("} else");
}

void Code::Close() {
  --depth_;
  Line("}");
}

std::string Prelude::Define(const std::string& name,
                            const std::function<std::string()>& definition) {
  if (defined_.insert(name).second) {
    const std::string text = definition();  // This defines what it uses, which must come first.
    definitions_ += text + "\n";
  }
  return name;
}

std::string Prelude::Function(const std::string& result, const std::string& name,
                              const std::string& parameters,
                              const std::function<std::string()>& body) {
  return Define(name, [&] {
    return Fill(
        "static $4 $0 $1($2) {\n$3\n}",
        {result, name, parameters, "  " + body(),
         on_device_ ? "__device__ __forceinline__" : "inline __attribute__((always_inline))"});
  });
}

std::string Prelude::Import(const std::string& symbol) {
  const size_t position = std::ranges::find(imports_, symbol) - imports_.begin();
  if (position == imports_.size()) imports_.push_back(symbol);
  return "docc_imports[" + std::to_string(position) + "]";
}

std::string Prelude::Text(bool is_linked) const {
  auto each = [&](std::string_view pattern) {
    return Join(std::ssize(imports_), [&](int k) { return Fill(pattern, {imports_[k]}); }, "");
  };
  const std::string imports = is_linked
                                  ? Fill("$0static void* docc_imports[] = {$10};\n\n",
                                         {each("void $0(void);\n"), each("$0, ")})
                                  : Fill(
                                        "extern void* docc_imports[];\n#if DOCC_BUILDS(0)\nconst "
                                        "char* docc_import_names[] = "
                                        "{$00};\nvoid* docc_imports[$1];\n#endif\n\n",
                                        {each("\"$0\", "), std::to_string(imports_.size() + 1)});
  return std::string(kBasicTypes) + std::string(kParts) + AsLines(kDoccAbiText) + imports +
         definitions_;
}

}  // namespace docc
