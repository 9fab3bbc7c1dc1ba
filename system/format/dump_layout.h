// Works out the layout of a dumped tensor. A header gives the original shape, but seldom the order
// of its axes, so that is found by trying which order leads to the stored shape.
#pragma once

#include <optional>

#include "system/base/result.h"
#include "system/format/dump_file.h"
#include "system/tensor/layout.h"

namespace npurig::dump {

// The layout whose unpack gives the tensor in the order `wanted`, which is ND or has axes. Under
// ND, or an order of another rank, a blocked tensor gets its original shape; FRACTAL_NZ always
// does. Without an original shape the padding stays. Nothing if the tensor is to stay as it is.
// Fails for a format whose layout is not known, and if the shapes contradict each other.
Result<std::optional<Layout>> layout_to_unpack(const StoredTensor& tensor, Format wanted);

// The shape of what that layout unpacks. For ND it is the original one, also of a lower rank.
Shape unpacked_shape(const StoredTensor& tensor, const Layout& layout, Format wanted);

// The layout whose pack gives the tensor in the blocked format `wanted`. Nothing if it is in that
// format, or is a placeholder.
Result<std::optional<Layout>> layout_to_pack(const StoredTensor& tensor, Format wanted);

}  // namespace npurig::dump
