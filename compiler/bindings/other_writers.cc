#include "compiler/bindings/other_writers.h"

#include "compiler/runtime/os/os.h"

namespace docc::bindings {
namespace {

PyThreadState* FirstThread() { return PyInterpreterState_ThreadHead(PyInterpreterState_Get()); }

}  // namespace

bool MayBeShared(PyArrayObject* array) {
  PyObject* owner = reinterpret_cast<PyObject*>(array);
  while (owner && PyArray_Check(owner))
    owner = PyArray_BASE(reinterpret_cast<PyArrayObject*>(owner));
  return owner && !PyCapsule_CheckExact(owner);
}

bool HasOtherWriters(PyArrayObject* array) {
  return PyThreadState_Next(FirstThread()) || MayBeShared(array);
}

ThreadTimes OtherThreads() {
  ThreadTimes found;
  for (PyThreadState* each = FirstThread(); each; each = PyThreadState_Next(each)) {
    if (each != PyThreadState_Get())
      found.emplace_back(each->native_thread_id, os::CpuTimeOf(each->native_thread_id));
  }
  return found;
}

}  // namespace docc::bindings
