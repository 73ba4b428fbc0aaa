#include "compiler/codegen/c/text.h"

#include <algorithm>

#include "compiler/runtime/core/abi.h"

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

constexpr std::string_view kImportTable = R"(extern void* docc_imports[];
#if DOCC_BUILDS(0)
const char* docc_import_names[] = {$00};
void* docc_imports[$1];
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

std::string Prelude::Service(const std::string& name) {
  return *services_.insert("docc_" + name).first;
}

std::string Prelude::External(const std::string& name) {
  return *externals_.insert(Service(name)).first;
}

std::string Prelude::Text(bool is_linked) const {
  auto each = [](const auto& names, std::string_view pattern) {
    std::string text;
    for (const std::string& name : names) text += Fill(pattern, {name});
    return text;
  };
  std::string text = std::string(kBasicTypes) + std::string(kParts) + AsLines(kDoccAbiText) +
                     each(externals_, "docc_external $0;\n");
  if (is_linked) {
    text += each(imports_, "void $0(void);\n");
    text += "static void* docc_imports[] = {" + each(imports_, "$0, ") + "0};\n";
    return text + "\n" + definitions_;
  }
  // The loader fills `docc_imports` with addresses. A macro sends each service's calls through it.
  size_t count = imports_.size();
  for (const std::string& name : services_)
    text +=
        Fill("#define $0 (*(__typeof__($0)*)docc_imports[$1])\n", {name, std::to_string(count++)});
  text += Fill(kImportTable, {each(imports_, "\"$0\", ") + each(services_, "\"$0\", "),
                              std::to_string(count + 1)});
  return text + "\n" + definitions_;
}

}  // namespace docc
