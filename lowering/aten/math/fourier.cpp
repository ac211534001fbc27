// Fourier transforms, whole and in frames.
//
// All of `torch.fft` is one forward transform along one axis. An inverse conjugates before and after it. The spectrum
// of a real signal mirrors itself, so only half is kept; going back, each frequency stands in for its mirror image too.
#include "lowering/ir/ops/fourier.h"

#include "lowering/aten/prelude.h"
#include "lowering/aten/tensor/padding.h"
#include "lowering/ir/build/complex.h"
#include "lowering/ir/build/indexing.h"
#include "lowering/ir/build/scans.h"

namespace torchport {
namespace {

// Which side of a transform is only half a spectrum, on the last of its axes. The other side is then real.
enum class Half : uint8_t { kNeither, kResult, kOperand };
// PyTorch's numbers for what a result is divided by.
enum Scaling : int64_t { kByOne, kByRoot, kByLength };

struct Transform {
  Half half;
  bool is_inverse;
};

Tensor dft(Tensor x, int64_t axis, const Size& length, const Size& count) {
  x = slice(x, axis, 0, min(x.size(axis), length));
  const Tensors parts = is_complex(x.dtype()) ? Tensors{real(x), imag(x)} : Tensors{x};
  const Tensors spectrum = ir::emit_all(ir::Dft{x.axis(axis), length, count}, parts);
  return make_complex(spectrum[0], spectrum[1]);
}

// The lowest frequency is its own mirror image, and so is the highest of an even length.
Tensor is_own_mirror(Tensor half, int64_t axis, const Size& length) {
  return 2 * positions_along(half, axis) % length == 0;
}

Tensor transform(Transform how, Tensor x, const Ints& axes, const Shape& lengths, int64_t scaling) {
  x = widened(as_floating(x));
  if (axes.empty()) return x;
  if (how.is_inverse) x = conj(x);
  const int64_t last = axes.back();
  const Size length = lengths.back();
  const Size half = length / 2 + 1;

  if (how.half == Half::kResult) {
    require(!is_complex(x.dtype()), "this transform takes real numbers, not {}", x.type());
    x = dft(x, last, length, half);
    x = make_complex(real(x), where(is_own_mirror(x, last, length), 0, imag(x)));  // Or noise would flip its angle.
  }
  for (size_t i = 0; i < axes.size() - (how.half == Half::kNeither ? 0 : 1); ++i)
    x = dft(x, axes[i], lengths[i], lengths[i]);
  if (how.half == Half::kOperand) {
    x = slice(x, last, 0, min(x.size(last), half));
    x = real(dft(x * where(is_own_mirror(x, last, length), 1, 2), last, length, length));
  }

  if (how.is_inverse) x = conj(x);
  const Tensor points = product(lengths);
  return scaling == kByOne ? x : x / (scaling == kByRoot ? sqrt(points) : points);
}

Shape sizes_along(Tensor x, const Ints& axes) {
  Shape sizes;
  for (const int64_t axis : axes) sizes.push_back(x.size(axis));
  return sizes;
}

// By default the axes are the last ones, and a length of -1 is the one that fits the operand.
Tensor fft(Transform how, Tensor x, const optional<Shape>& asked, const optional<Ints>& dims,
           optional<std::string_view> norm) {
  Ints axes = dims.value_or(axes_of(x));
  if (asked && !dims && asked->size() < axes.size()) axes.erase(axes.begin(), axes.end() - std::ssize(*asked));
  require(!asked || asked->size() == axes.size(), "there should be a length for each axis");
  Shape lengths = sizes_along(x, axes);
  if (how.half == Half::kOperand && !axes.empty()) lengths.back() = 2 * (lengths.back() - 1);
  for (size_t i = 0; asked && i < axes.size(); ++i)
    if ((*asked)[i] != -1) lengths[i] = (*asked)[i];

  require(!norm || norm == "backward" || norm == "forward" || norm == "ortho", "`{}` is not a normalization",
          norm.value_or(""));
  return transform(how, x, axes, lengths,
                   norm == "ortho"                         ? kByRoot
                   : how.is_inverse != (norm == "forward") ? kByLength
                                                           : kByOne);
}

Tensor shift_frequencies(Tensor x, const optional<Ints>& dims, int64_t direction) {
  for (const int64_t axis : dims.value_or(axes_of(x))) {
    const Size size = x.size(axis);
    x = take(x, axis, (iota(size) - direction * (size / 2)) % max(size, 1));
  }
  return x;
}

Tensor frequencies(const Size& length, Tensor spacing, optional<DType> dtype, bool is_half) {
  const Tensor steps = is_half ? iota(length / 2 + 1) : (iota(length) + length / 2) % max(length, 1) - length / 2;
  return cast(steps, dtype.value_or(kFloat32)) / (spacing * length);
}

// The forms that decomposed programs use.
void lower_decomposed(Registry& lower) {
  static constexpr auto kComplex = [](Tensor x, const Ints& axes, int64_t scaling, bool forward) {
    return transform({Half::kNeither, !forward}, x, axes, sizes_along(x, axes), scaling);
  };
  static constexpr auto kFromReal = [](Tensor x, const Ints& axes, int64_t scaling, bool onesided) {
    return transform({onesided ? Half::kResult : Half::kNeither, false}, x, axes, sizes_along(x, axes), scaling);
  };
  static constexpr auto kToReal = [](Tensor x, const Ints& axes, int64_t scaling, const Size& length) {
    return transform({Half::kOperand, true}, x, axes, with_size(sizes_along(x, axes), -1, length), scaling);
  };
  constexpr auto kOperands = "Tensor self, int[] dim, int normalization=0";
  lower(fmt::format("aten::_fft_c2c|prims::fft_c2c({}, bool forward) -> Tensor", kOperands), kComplex);
  lower(fmt::format("aten::_fft_r2c|prims::fft_r2c({}, bool onesided) -> Tensor", kOperands), kFromReal);
  lower(fmt::format("aten::_fft_c2r|prims::fft_c2r({}, int last_dim_size) -> Tensor", kOperands), kToReal);
}

// A window shorter than the frame lies in its middle.
Tensor frame_window(const Size& frame, const optional<Size>& length, optional<Tensor> window, DType dtype) {
  const Tensor weights = window ? *window : full({length.value_or(frame)}, 1, component_of(dtype));
  const Size spare = frame - weights.size(0);
  return pad_axis(weights, 0, spare / 2, spare - spare / 2);
}

Tensor stft(Tensor x, const Size& frame, const optional<Size>& hop_length, const optional<Size>& window_length,
            optional<Tensor> window, bool center, std::string_view pad_mode, bool normalized, optional<bool> onesided,
            optional<bool> gives_complex, optional<bool> align_to_window) {
  const Size hop = hop_length.value_or(frame / 4);
  if (center) x = pad_in_mode(x, {frame / 2, frame / 2}, pad_mode, {});
  const Size margin = (frame - window_length.value_or(frame)) / 2;
  if (!center && align_to_window == true) x = pad_axis(x, -1, margin, margin);
  const Size count = (x.size(-1) - frame) / hop + 1;
  require(possibly(count > 0), "{} is shorter than a frame of {}", x.type(), frame);
  const Tensor frames =
      take(x, -1, window_positions(count, frame, hop)) * frame_window(frame, window_length, window, x.dtype());

  const Half half = onesided.value_or(!is_complex(frames.dtype())) ? Half::kResult : Half::kNeither;
  const Tensor spectra = transpose(transform({half, false}, frames, {-1}, {frame}, normalized ? kByRoot : kByOne));
  return gives_complex.value_or(is_complex(frames.dtype())) ? spectra : as_pairs(spectra);
}

Tensor istft(Tensor spectra, const Size& frame, const optional<Size>& hop_length, const optional<Size>& window_length,
             optional<Tensor> window, bool center, bool normalized, optional<bool> onesided,
             const optional<Size>& length, bool gives_complex) {
  if (!is_complex(spectra.dtype())) spectra = from_pairs(spectra);  // As they came before PyTorch 2.
  if (onesided == false && !gives_complex) spectra = slice(spectra, -2, 0, frame / 2 + 1);
  const Transform inverse{gives_complex ? Half::kNeither : Half::kOperand, true};
  const Tensor frames = transform(inverse, transpose(spectra), {-1}, {frame}, normalized ? kByRoot : kByLength);

  const Size hop = hop_length.value_or(frame / 4);
  const Size whole = frame + hop * (frames.size(-2) - 1);
  const Size start = center ? frame / 2 : 0;
  const Size kept = length ? min(*length, whole - start) : whole - 2 * start;
  const auto overlap_add = [&](Tensor parts) {
    const Tensor silence = zeros(joined(part_of(parts.shape(), 0, -2), {whole}), parts.dtype());
    return slice(put(silence, -1, window_positions(frames.size(-2), frame, hop), parts, Combine::kAdd), -1, start,
                 kept);
  };
  const Tensor weights = unsqueeze(frame_window(frame, window_length, window, spectra.dtype()), 0);
  const Tensor signal = overlap_add(frames * weights) / overlap_add(weights * weights);
  return pad_axis(signal, -1, 0, length.value_or(kept) - kept);
}

void lower_short_time(Registry& lower) {
  constexpr auto kFraming = "Tensor self, int n_fft, int? hop_length=None, int? win_length=None, Tensor? window=None";
  constexpr auto kSpectra =
      "bool normalized=False, bool? onesided=None, bool? return_complex=None, bool? align_to_window=None";
  lower(
      fmt::format("aten::stft({}, {}) -> Tensor", kFraming, kSpectra),
      [](Tensor x, const Size& frame, const optional<Size>& hop, const optional<Size>& length, optional<Tensor> window,
         bool normalized, optional<bool> onesided, optional<bool> gives_complex, optional<bool> aligns) {
        return stft(x, frame, hop, length, window, false, "", normalized, onesided, gives_complex, aligns);
      });
  lower(
      fmt::format("aten::stft.center({}, bool center=True, str pad_mode='reflect', {}) -> Tensor", kFraming, kSpectra),
      stft);
  lower(fmt::format("aten::istft({}, bool center=True, bool normalized=False, bool? onesided=None, int? length=None, "
                    "bool return_complex=False) -> Tensor",
                    kFraming),
        istft);
}

}  // namespace

void lower_fourier(Registry& lower) {
  for (const auto& row : std::initializer_list<std::pair<const char*, Transform>>{
           {"fft", {Half::kNeither, false}},
           {"ifft", {Half::kNeither, true}},
           {"rfft", {Half::kResult, false}},
           {"irfft", {Half::kOperand, true}},
           {"hfft", {Half::kOperand, false}},
           {"ihfft", {Half::kResult, true}},
       }) {
    for (const char* operands :
         {"(Tensor self, int[1]? n=None, int[1] dim=-1", "2(Tensor self, int[1]? s=None, int[1] dim=[-2, -1]",
          "n(Tensor self, int[1]? s=None, int[1]? dim=None"}) {
      lower(fmt::format("aten::fft_{}{}, str? norm=None) -> Tensor", row.first, operands),
            [row](Tensor x, const optional<Shape>& lengths, const optional<Ints>& dims,
                  optional<std::string_view> norm) { return fft(row.second, x, lengths, dims, norm); });
    }
  }
  lower("aten::fft_fftshift(Tensor self, int[1]? dim=None) -> Tensor",
        [](Tensor x, const optional<Ints>& dims) { return shift_frequencies(x, dims, 1); });
  lower("aten::fft_ifftshift(Tensor self, int[1]? dim=None) -> Tensor",
        [](Tensor x, const optional<Ints>& dims) { return shift_frequencies(x, dims, -1); });
  lower("aten::fft_fftfreq(int n, float d=1.0, *, ScalarType? dtype=None, **options) -> Tensor",
        [](const Size& length, Tensor d, optional<DType> dtype) { return frequencies(length, d, dtype, false); });
  lower("aten::fft_rfftfreq(int n, float d=1.0, *, ScalarType? dtype=None, **options) -> Tensor",
        [](const Size& length, Tensor d, optional<DType> dtype) { return frequencies(length, d, dtype, true); });
  lower_decomposed(lower);
  lower_short_time(lower);
}

}  // namespace torchport
