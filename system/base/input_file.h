// The content of a file of any size, in little private memory.
#pragma once

#include <memory>
#include <string>

#include "system/base/bytes.h"
#include "system/base/result.h"

namespace npurig {

// A small file is read, and a large one is mapped. Reading from a mapped file that has shrunk
// since raises SIGBUS.
class InputFile {
 public:
  static Result<InputFile> open(const std::string& path);  // The error does not name the path.

  [[nodiscard]] ByteView content() const { return content_; }

  // Hints for a part of the content: that all of it is read next, which saves a page fault for
  // every few pages, and that it is not read again, which keeps the resident size small.
  void will_read(ByteView part) const;
  void has_read(ByteView part) const;

 private:
  void advise(ByteView part, int advice) const;

  Bytes copy_;
  std::shared_ptr<void> mapping_;
  ByteView content_;
};

}  // namespace npurig
