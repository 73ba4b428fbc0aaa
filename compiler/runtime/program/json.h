// Pieces of the JSON files that the tools write. No locale affects them.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace docc::runtime::program {

// A member after the first.
inline std::string Member(std::string_view key, const std::string& value) {
  return ", \"" + std::string(key) + "\": " + value;
}

inline std::string Member(std::string_view key, long value) {
  return Member(key, std::to_string(value));
}

// An array of what `text` makes of each item.
inline std::string Array(const auto& items, auto text) {
  std::string joined;
  for (const auto& item : items) joined += (joined.empty() ? "" : ", ") + text(item);
  return "[" + joined + "]";
}

// What was there stays whole if this fails, which it says on the standard error.
inline bool WriteFile(const std::string& path, std::string_view content) {
  const std::string draft = path + ".tmp";
  std::FILE* file = std::fopen(draft.c_str(), "wb");
  bool is_written = file && std::fwrite(content.data(), 1, content.size(), file) == content.size();
  is_written &= file && !std::fclose(file);
  if (is_written && !std::rename(draft.c_str(), path.c_str())) return true;
  std::perror(("docc: cannot write " + path).c_str());
  std::remove(draft.c_str());
  return false;
}

}  // namespace docc::runtime::program
