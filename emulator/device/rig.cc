#include "emulator/device/rig.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <boost/interprocess/mapped_region.hpp>

#include "emulator/device/blocks.h"
#include "system/base/futex.h"

namespace npurig::device {
namespace {

namespace ipc = boost::interprocess;

// Free with address randomisation, and application memory to AddressSanitizer and ThreadSanitizer.
#if defined(__x86_64__)
constexpr std::uintptr_t kArenaAddress = 0x5500'0000'0000;
#else
constexpr std::uintptr_t kArenaAddress = 0xAAA0'0000'0000;
#endif

// Virtual time starts on a fixed date, so that names made from it repeat.
constexpr std::chrono::seconds kVirtualEpoch{1'700'000'000};

// What Boost.Interprocess needs of a file to map it.
struct Mappable {
  int descriptor;

  [[nodiscard]] ipc::mapping_handle_t get_mapping_handle() const {
    return ipc::ipcdetail::mapping_handle_from_file_handle(descriptor);
  }
};

Result<Descriptor> create_segment(const char* name, std::uint64_t size_bytes) {
  Descriptor segment(memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!segment || ftruncate(segment.get(), static_cast<off_t>(size_bytes)) != 0 ||
      fcntl(segment.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
    return fail_errno(fmt::format("cannot create the shared memory {}", name));
  }
  return segment;
}

Result<ipc::mapped_region> map_segment(const Descriptor& segment, std::uint64_t size_bytes,
                                       std::uintptr_t address) {
  struct stat status{};
  if (fstat(segment.get(), &status) != 0 || std::cmp_not_equal(status.st_size, size_bytes)) {
    return fail("npurigd and this library are from different builds");
  }
  try {
    ipc::mapped_region region(Mappable{segment.get()}, ipc::read_write, 0, size_bytes,
                              reinterpret_cast<void*>(address));
    // Without this, the core dump of a client that crashes would hold all of it.
    madvise(region.get_address(), size_bytes, MADV_DONTDUMP);
    return region;
  } catch (const ipc::interprocess_exception& error) {
    return fail("cannot map {} GiB of address space at {:#x} (is it limited by ulimit -v?): {}",
                size_bytes >> 30, address, error.what());
  }
}

}  // namespace

struct Rig::Mappings {
  ipc::mapped_region control;
  ipc::mapped_region arena;
};

Result<Segments> Segments::create() {
  NPURIG_ASSIGN(Descriptor control, create_segment("npurig-control", sizeof(State)));
  NPURIG_ASSIGN(Descriptor arena, create_segment("npurig-arena", kArenaBytes));
  return Segments{.control = std::move(control), .arena = std::move(arena)};
}

Rig::Rig(std::unique_ptr<Mappings> mappings)
    : mappings_(std::move(mappings)),
      state_(static_cast<State*>(mappings_->control.get_address())),
      arena_(static_cast<std::byte*>(mappings_->arena.get_address())) {}

Rig::~Rig() { forget_payloads(*this); }

Result<std::unique_ptr<Rig>> Rig::map(const Segments& segments, Placement placement) {
  auto mappings = std::make_unique<Mappings>();
  const std::uintptr_t address = placement == Placement::kCommonAddress ? kArenaAddress : 0;
  NPURIG_ASSIGN(mappings->arena, map_segment(segments.arena, kArenaBytes, address));
  NPURIG_ASSIGN(mappings->control, map_segment(segments.control, sizeof(State), 0));
  return std::unique_ptr<Rig>(new Rig(std::move(mappings)));
}

Result<std::unique_ptr<Rig>> Rig::create_private(const Settings& settings) {
  NPURIG_ASSIGN(const Segments segments, Segments::create());
  NPURIG_ASSIGN(auto rig, map(segments, Placement::kAnywhere));
  rig->initialize(settings);
  return rig;
}

void Rig::initialize(const Settings& settings) const {
  state_->settings = settings;
  state_->started = monotonic_now();
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&state_->lock, &attributes);
  pthread_mutexattr_destroy(&attributes);
}

bool Rig::is_at_common_address() const {
  return reinterpret_cast<std::uintptr_t>(arena_) == kArenaAddress;
}

Nanos Rig::now() const {
  return settings().lockstep ? state_->virtual_now.load() : monotonic_now() - state_->started;
}

std::chrono::microseconds Rig::time_since_1970() const {
  return std::chrono::duration_cast<std::chrono::microseconds>(
      settings().lockstep ? kVirtualEpoch + now()
                          : std::chrono::system_clock::now().time_since_epoch());
}

Nanos Rig::deadline_after(std::int64_t timeout_ms) const {
  return timeout_ms < 0 ? kNever : now() + scaled(std::chrono::milliseconds(timeout_ms));
}

Nanos Rig::scaled(Nanos duration) const {
  return Nanos(
      static_cast<std::int64_t>(static_cast<double>(duration.count()) / settings().time_scale));
}

}  // namespace npurig::device
