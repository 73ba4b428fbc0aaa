// What goes through files on Linux.

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <memory>

#include "compiler/runtime/os/os.h"

namespace docc::os {

// A write to a pipe fails, rather than faults, on memory that cannot be read.
bool IsReadable(std::span<const char> memory) {
  constexpr size_t kAtOnce = 1024;
  int ends[2];
  if (pipe2(ends, O_CLOEXEC)) return false;
  const size_t page = PageBytes();
  bool is_readable = true;
  for (size_t at = 0; is_readable && at < memory.size();) {
    iovec bytes[kAtOnce];
    char drained[kAtOnce];
    ssize_t count = 0;
    for (; count < ssize_t{kAtOnce} && at < memory.size(); ++count) {
      bytes[count] = {const_cast<char*>(memory.data() + at), 1};
      at += page - reinterpret_cast<uintptr_t>(memory.data() + at) % page;
    }
    is_readable = writev(ends[1], bytes, count) == count && read(ends[0], drained, count) == count;
  }
  close(ends[0]), close(ends[1]);
  return is_readable;
}

std::string MemoryFile(std::span<const char> content) {
  constexpr unsigned kCloseOnExec = 1;
  const int file = syscall(SYS_memfd_create, "docc", kCloseOnExec);
  const bool is_written =
      file >= 0 && write(file, content.data(), content.size()) == std::ssize(content);
  return is_written ? "/proc/self/fd/" + std::to_string(file) : "";
}

std::string NewFolder(const std::string& parent, const std::string& stem) {
  std::string path = parent + "/" + stem + "-XXXXXX";
  for (size_t end = 0; (end = path.find('/', end + 1)) != path.npos;)
    mkdir(path.substr(0, end).c_str(), 0777);
  if (!mkdtemp(path.data())) return "";
  // The program may change its working folder later.
  const std::unique_ptr<char, void (*)(void*)> absolute(realpath(path.c_str(), nullptr), std::free);
  return absolute ? absolute.get() : "";
}

// That of the first core. Reading on would make the kernel query every other core.
std::string CpuName() {
  char line[256], name[256] = "";
  if (std::FILE* file = std::fopen("/proc/cpuinfo", "re")) {
    while (!*name && std::fgets(line, sizeof line, file))
      std::sscanf(line, "model name : %255[^\n]", name);
    std::fclose(file);
  }
  utsname system;
  return *name || uname(&system) ? name : system.machine;
}

}  // namespace docc::os
