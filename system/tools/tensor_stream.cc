#include "system/tools/tensor_stream.h"

#include <algorithm>

#include "system/base/scheduler.h"
#include "system/format/dump_layout.h"

namespace npurig::tools {
namespace {

constexpr std::size_t kWindowBytes = 4 << 20;  // Of a mapped file.
// A piece that is worked out is best kept in the second-level cache.
constexpr std::size_t kPieceBytes = 256 << 10;
constexpr std::size_t kLargestPieceBytes = 16 << 20;

}  // namespace

Result<> stream_bytes(const Job& job, ByteView part, const PieceSink& sink) {
  const auto take_window = [&] {
    const ByteView window = part.first(std::min(part.size(), kWindowBytes));
    part = part.subspan(window.size());
    return window;
  };
  ByteView previous;
  ByteView window = take_window();
  job.input.will_read(window);
  while (!window.empty()) {
    const ByteView next = take_window();
    {
      // Mapping and unmapping pages is about a tenth of a copy's time, so it is done on the side.
      std::optional<Thread> mapper;
      if (!previous.empty() || !next.empty()) {
        mapper.emplace(Scheduler::real(), "mapper", [&] {
          job.input.will_read(next);
          job.input.has_read(previous);
        });
      }
      NPURIG_TRY(sink(window));
    }
    job.progress_bytes += window.size();
    previous = std::exchange(window, next);
  }
  job.input.has_read(previous);
  return {};
}

TensorStream::TensorStream(const dump::StoredTensor& tensor)
    : tensor_(&tensor), type_(tensor.type), shape_(tensor.shape) {}

Result<TensorStream> TensorStream::create(const dump::StoredTensor& tensor,
                                          std::optional<Format> wanted) {
  TensorStream stream(tensor);
  if (wanted) {
    stream.packs_ = is_blocked(*wanted);
    NPURIG_ASSIGN(stream.layout_, stream.packs_ ? dump::layout_to_pack(tensor, *wanted)
                                                : dump::layout_to_unpack(tensor, *wanted));
  }
  if (stream.layout_) {
    stream.shape_ = stream.packs_ ? stream.layout_->stored_shape()
                                  : dump::unpacked_shape(tensor, *stream.layout_, *wanted);
  }
  if (tensor.type == DataType::kUint1) {
    stream.type_ = DataType::kUint8;
  } else if (info(tensor.type).kind == TypeKind::kOpaque) {
    const std::uint64_t size = byte_size(tensor.type, stream.shape_).value_or(tensor.data.size());
    stream.shape_ = {static_cast<std::int64_t>(size)};
  }
  return stream;
}

Result<> TensorStream::read(const Job& job, const PieceSink& sink) const {
  if (tensor_->type == DataType::kUint1) return read_bits(job, sink);
  if (!layout_) return stream_bytes(job, tensor_->data, sink);
  if (!packs_) return read_unpacked(job, sink);
  job.progress_bytes += tensor_->data.size();
  return sink(layout_->pack(tensor_->data).view());
}

Result<> TensorStream::read_bits(const Job& job, const PieceSink& sink) const {
  NPURIG_ASSIGN(std::uint64_t left, element_count(shape_));
  Bytes piece(std::min(left, kPieceBytes));
  return stream_bytes(job, tensor_->data, [&](ByteView window) -> Result<> {
    for (std::size_t start = 0; start < window.size(); start += kPieceBytes / 8) {
      const std::size_t count = std::min({left, kPieceBytes, (window.size() - start) * 8});
      for (std::size_t i = 0; i < count; ++i) {
        piece.data()[i] = (window[start + (i / 8)] >> (7 - (i % 8))) & std::byte{1};
      }
      NPURIG_TRY(sink(piece.view().first(count)));
      left -= count;
    }
    return {};
  });
}

Result<> TensorStream::read_unpacked(const Job& job, const PieceSink& sink) const {
  NPURIG_ASSIGN(const std::uint64_t count, element_count(layout_->plain_shape()));
  if (count == 0) return {};
  const std::size_t width = info(tensor_->type).bits / 8;
  const std::uint64_t best = layout_->best_piece_bytes();
  const std::uint64_t piece_bytes =
      best < kPieceBytes ? kPieceBytes / best * best : std::min(best, kLargestPieceBytes);
  const std::uint64_t piece_count = std::min(count, piece_bytes / width);
  Bytes buffer(piece_count * width);
  for (std::uint64_t first = 0; first < count; first += piece_count) {
    const auto piece = buffer.span().first(std::min(piece_count, count - first) * width);
    layout_->unpack(tensor_->data, first, piece);
    NPURIG_TRY(sink(piece));
    job.progress_bytes += piece.size();
  }
  job.input.has_read(tensor_->data);
  return {};
}

}  // namespace npurig::tools
