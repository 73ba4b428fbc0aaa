// Tools for writing C.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace docc {

// Replaces $0 to $9 in `pattern` by the arguments.
std::string Fill(std::string_view pattern, const std::vector<std::string>& arguments);
std::string Join(const std::vector<std::string>& parts, std::string_view separator = ", ");
// Joins part(0) to part(count - 1).
std::string Join(int count, const std::function<std::string(int)>& part,
                 std::string_view separator = ", ");

// Indented lines.
class Code {
 public:
  void Line(std::string_view line);
  // `head {`
  void Open(std::string_view head = "");
  // `} else {`
  void Else();
  void Close();

  const std::string& text() const { return text_; }

 private:
  std::string text_;
  int depth_ = 0;
};

// The types and helper functions of one file. Only those in use are there, as every line costs the
// C compiler time.
class Prelude {
 public:
  // Adds the definition unless `name` has one, and returns the name.
  std::string Define(const std::string& name, const std::function<std::string()>& definition);
  // Defines `static inline result name(parameters) { body }`.
  std::string Function(const std::string& result, const std::string& name,
                       const std::string& parameters, const std::function<std::string()>& body);
  // The address of a routine that the loader provides.
  std::string Import(const std::string& symbol);

  std::string Text() const;

 private:
  std::unordered_set<std::string> defined_;
  std::string definitions_;
  std::vector<std::string> imports_;
};

}  // namespace docc
