// Rows and lists in the shared state. Every operation takes constant time, except find_in.
#pragma once

#include "emulator/device/txn.h"

namespace npurig::device {

template <class Table>
void push_back(Txn& txn, Table& table, List& list, Index index) {
  txn.set(table[index].previous, list.tail);
  txn.set(table[index].next, 0);
  txn.set(list.tail == 0 ? list.head : table[list.tail].next, index);
  txn.set(list.tail, index);
  txn.add(list.size, 1);
}

template <class Table>
void unlink(Txn& txn, Table& table, List& list, Index index) {
  const Index previous = table[index].previous;
  const Index next = table[index].next;
  txn.set(previous == 0 ? list.head : table[previous].next, next);
  txn.set(next == 0 ? list.tail : table[next].previous, previous);
  txn.subtract(list.size, 1);
}

// Requires: the list is not empty.
template <class Table>
Index pop_front(Txn& txn, Table& table, List& list) {
  const Index index = list.head;
  unlink(txn, table, list, index);
  return index;
}

inline void clear(Txn& txn, List& list) {
  txn.set(list.head, 0);
  txn.set(list.tail, 0);
  txn.set(list.size, 0);
}

// Moves all of `source` to the end of `target`.
template <class Table>
void splice(Txn& txn, Table& table, List& target, List& source) {
  if (source.size == 0) return;
  txn.set(table[source.head].previous, target.tail);
  txn.set(target.tail == 0 ? target.head : table[target.tail].next, source.head);
  txn.set(target.tail, source.tail);
  txn.add(target.size, source.size);
  clear(txn, source);
}

// The first row of `list` that satisfies `matches`, or 0.
template <class Table, class Predicate>
Index find_in(const Table& table, const List& list, Predicate matches) {
  for (Index index = list.head; index != 0; index = table[index].next) {
    if (matches(table[index])) return index;
  }
  return 0;
}

// Calls `visit` with each record of `list`, which must not change meanwhile.
template <class Table, class Visit>
void for_each_in(Table& table, const List& list, Visit visit) {
  for (Index index = list.head; index != 0; index = table[index].next) visit(table[index]);
}

// How many released rows of a table keep their content for findings and reports.
constexpr std::uint32_t kRestingRows = 256;

// A free row, with the content of its last use, or 0 if the table is full.
template <class Table>
Index acquire(Txn& txn, Table& table) {
  Index index = table.reusable;
  const bool has_fresh_rows = table.rows_touched < Table::kCapacity;
  if (index != 0) {
    txn.set(table.reusable, table[index].next);
  } else if (table.resting.size > (has_fresh_rows ? kRestingRows : 0)) {
    index = pop_front(txn, table, table.resting);
  } else if (has_fresh_rows) {
    txn.add(table.rows_touched, 1);
    index = table.rows_touched;
  } else {
    return 0;
  }
  txn.add(table[index].generation, 1);
  return index;
}

enum class Reuse : std::uint8_t { kAtOnce, kLate };

// Requires: the row is in no list. Commit before acquiring from the same table again.
template <class Table>
void release(Txn& txn, Table& table, Index index, Reuse reuse = Reuse::kAtOnce) {
  txn.add(table[index].generation, 1);
  if (reuse == Reuse::kLate) {
    push_back(txn, table, table.resting, index);
  } else {
    txn.set(table[index].next, table.reusable);
    txn.set(table.reusable, index);
  }
}

// Sets every field after the Slot to zero, as Cell::initialize would. Not for a record that holds a
// WaitPoint, whose count must never go back.
template <class Record>
void zero_fields(Record& record) {
  std::memset(reinterpret_cast<std::byte*>(&record) + sizeof(Slot), 0,
              sizeof record - sizeof(Slot));
}

}  // namespace npurig::device
