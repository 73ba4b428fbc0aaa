// The threads that parallel loops run on.
#pragma once

namespace docc::runtime {

// The number of threads that RunOnTeam would use. Inside RunOnTeam, 1.
int TeamSize();

// Calls work(data, member) on up to `size` threads at once, with member 0 on the calling thread,
// and returns when all calls have. Any member but 0 may be missing.
//
// The threads are those of the process's OpenMP library, which other libraries then share with us.
// Where there is none, and after a fork, which that library does not survive, they are our own.
void RunOnTeam(int size, void (*work)(void* data, int member), void* data);

}  // namespace docc::runtime
