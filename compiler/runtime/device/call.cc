#include "compiler/runtime/device/call.h"

#include <cstdlib>
#include <cstring>

namespace docc::runtime::gpu {
namespace {

Call& Own(docc_context* context) { return *static_cast<Call*>(context); }

void* Allocate(docc_context* context, long bytes) {
  void* owner = nullptr;
  Own(context).Guard([&] { owner = Own(context).residence.Allocate(bytes); });
  return owner;
}

int Place(docc_context* context, docc_operand* operands, int count, int on_device) {
  Call& call = Own(context);
  return call.Guard([&] { call.residence.Place({operands, operands + count}, on_device); });
}

// A fault in a kernel shows only at the next wait, where nothing tells which kernel it was.
void AfterLaunch(Call& call, const char* kernel) {
  const Stream& stream = call.queue.stream();
  if (call.waits_for_launches && !stream.device.driver.IsCapturing(stream.handle)) {
    try {
      stream.Synchronize();
    } catch (const Error& error) {
      throw Error(std::string("in the kernel ") + kernel + ": " + error.what());
    }
  }
  if (call.keeps_copies) call.residence.Publish();
}

int Launch(docc_context* context, const docc_launch* launch) {
  Call& call = Own(context);
  return call.Guard([&] {
    call.queue.Launch(*call.module, *launch);
    AfterLaunch(call, launch->kernel);
  });
}

bool IsDebugged(const Vendor& vendor) {
  const char* value = std::getenv(vendor.debug_variable);
  return value && value == std::string_view("1");
}

int Multiply(docc_context* context, const docc_products* given) {
  Call& call = Own(context);
  docc_products p = *given;
  const long filled = p.clears ? p.count * p.rows * p.columns * std::max(p.element_bytes, 4) : 0;
  docc_operand operands[] = {{p.a.owner, p.a.address, DOCC_READS},
                             {p.b.owner, p.b.address, DOCC_READS},
                             {p.c.owner, p.c.address, DOCC_READS | DOCC_WRITES, filled}};
  return call.Guard([&] {
    if (call.residence.IsVisible(p.c.owner)) call.queue.AwaitChecks();
    call.residence.Place(operands, true);
    p.a.address = operands[0].address, p.b.address = operands[1].address;
    p.c.address = operands[2].address;
    call.queue.Multiply(*call.module, p);
    AfterLaunch(call, p.kernel);
  });
}

int Read(docc_context* context, void* owner, const void* address, void* value, long bytes) {
  return Own(context).Guard([&] { Own(context).residence.Read(owner, address, value, bytes); });
}

int Fetch(docc_context* context, int cell, void* value, long bytes) {
  return Own(context).Guard([&] {
    const uint64_t word = Own(context).queue.Cell(cell);
    std::memcpy(value, &word, bytes);
  });
}

int Give(docc_context* context, docc_word* slot, int is_result) {
  Call& call = Own(context);
  return call.Guard(
      [&] { call.residence.Give(slot, is_result && call.results_on_device, is_result); });
}

int Publish(docc_context* context) {
  return Own(context).Guard([&] { Own(context).residence.Publish(); });
}

void NoteHostWork(docc_context* context, int file, int line) {
  if (!Own(context).host_work) Own(context).host_work = {file, line};
}

constexpr docc_gpu kServices{Allocate, Place, Launch,  Multiply,    Read,
                             Fetch,    Give,  Publish, NoteHostWork};

}  // namespace

Call::Call(Host& host, kernels::Isa isa, const Stream& stream, bool results_on_device)
    : Context(&host, isa),
      current_(stream.device),
      results_on_device(results_on_device),
      waits_for_launches(IsDebugged(stream.device.driver.vendor())),
      queue(stream, host),
      residence(queue, blocks) {
  gpu = &kServices;
}

int Call::Record() {
  try {
    throw;
  } catch (const KernelFailed&) {
  } catch (const OutOfMemory& full) {
    site = kOutOfMemory;
    details[0] = full.bytes;
  } catch (const std::bad_alloc&) {
    site = kOutOfMemory;
  } catch (const std::exception& failure) {
    site = kDriverFailed;
    if (error.empty()) error = failure.what();
  }
  return DOCC_FAILED;
}

// A kernel's failed check is reported rather than the host's, as it came earlier in program order.
int Call::Finish(int status, bool waits) {
  status |= Guard([&] { queue.AwaitChecks(); });
  status |= Guard([&] { residence.WriteBack(); });
  status |= Guard([&] { waits ? queue.Wait() : queue.AwaitUploads(); });
  if (!error.empty()) {
    site = kDriverFailed;
  } else if (const auto& failure = queue.failure()) {
    site = failure->site, file = failure->file, line = failure->line;
    std::memcpy(details, failure->details, sizeof details);
  }
  return status;
}

}  // namespace docc::runtime::gpu
