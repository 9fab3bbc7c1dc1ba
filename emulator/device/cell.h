// The building blocks of the shared state. All of it is valid when filled with zeros, holds no
// pointers, and is never constructed: a fresh segment is a fresh device.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace npurig::device {

// A row of a table. 0 means none.
using Index = std::uint32_t;

// A word that changes only through Txn::set, so that a dead process's change can be undone. Read it
// with the lock held.
template <class T>
class Cell {
  static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= sizeof(std::uint64_t));

 public:
  Cell(const Cell&) = delete;
  Cell& operator=(const Cell&) = delete;

  operator T() const { return value_; }
  [[nodiscard]] T get() const { return value_; }

  // Bypasses the journal. Only for a field that means nothing in a free record, of a record that
  // was free when this transaction last committed.
  void initialize(T value) { value_ = value; }

 private:
  friend class Txn;
  T value_;
};

// Text of bounded length. It is not journaled: write it only as Cell::initialize allows.
template <std::size_t Capacity>
class FixedText {
 public:
  void assign(std::string_view text) {
    size_ = static_cast<std::uint16_t>(text.copy(letters_.data(), Capacity));
  }
  [[nodiscard]] std::string_view view() const { return {letters_.data(), size_}; }

 private:
  std::uint16_t size_;
  std::array<char, Capacity> letters_;
};

// The start of every record. A record is in at most one list, which may be its table's free list.
struct Slot {
  Cell<Index> previous;
  Cell<Index> next;
  Cell<std::uint32_t> generation;  // Odd while the record is in use.

  [[nodiscard]] bool in_use() const { return generation % 2 == 1; }
};

// Names one use of a record, so that a later use of the same row is told apart.
struct Ref {
  Index index = 0;
  std::uint32_t generation = 0;

  bool operator==(const Ref&) const = default;
};

struct List {
  Cell<Index> head;
  Cell<Index> tail;
  Cell<std::uint32_t> size;
};

template <class RecordType, Index Capacity>
struct Table {
  using Record = RecordType;
  static constexpr Index kCapacity = Capacity;

  Cell<Index> rows_touched;  // Rows past this one have never been used.
  Cell<Index> reusable;      // A stack of free rows.
  List resting;              // Free rows that a finding or a report may still want to describe.
  std::array<Record, Capacity + 1> rows;

  Record& operator[](Index index) { return rows[index]; }
  const Record& operator[](Index index) const { return rows[index]; }
  [[nodiscard]] Index index_of(const Record& record) const {
    return static_cast<Index>(&record - rows.data());
  }
  [[nodiscard]] Ref ref(Index index) const { return {index, rows[index].generation}; }
  [[nodiscard]] bool holds(Ref ref) const {
    return ref.index != 0 && ref.index <= rows_touched && rows[ref.index].in_use() &&
           rows[ref.index].generation == ref.generation;
  }
};

// Something that tasks wait for. Not journaled: a change that is undone only causes an early wake.
struct WaitPoint {
  std::atomic<std::uint32_t> changes;   // The futex word. Written with the lock held.
  std::atomic<std::uint32_t> sleeping;  // Someone may be asleep in the kernel.
  bool wanted;                          // Someone has begun to wait since the last change.
};

}  // namespace npurig::device
