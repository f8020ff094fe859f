#pragma once

#include <vector>

#include "backend/cuda/runtime.h"
#include "backend/view.h"

namespace msp::cuda {

// Keeps each view's photo on the device, at the size that it last had. Sending it again would take the host
// longer than a small scene's step takes the GPU.
class PhotoShelf {
 public:
  PhotoShelf(Queue& queue, std::size_t photos, std::size_t pixels_each)
      : sizes_(photos), stride_(pixels_each) {
    pixels_.fit(queue, photos * stride_, 0);
  }

  // Null unless it is kept.
  const Rgba8* find(const View& view) const {
    return has_place(view) && sizes_[view.number] == view.camera.size ? place_of(view) : nullptr;
  }

  // If it has a place. The stream is that of the passes, since earlier ones may still read what was there.
  void keep(const View& view, const Rgba8* arrived, cudaStream_t stream) {
    if (!has_place(view)) return;
    copy(view, place_of(view), arrived, stream);
    sizes_[view.number] = view.camera.size;
  }

  static void copy(const View& view, Rgba8* to, const Rgba8* from, cudaStream_t stream) {
    check(cudaMemcpyAsync(to, from, view.photo->pixels.size() * sizeof(Rgba8), cudaMemcpyDeviceToDevice,
                          stream),
          "copying a photo");
  }

 private:
  bool has_place(const View& view) const {
    return view.photo != nullptr && view.number < sizes_.size() && view.window.size == view.camera.size &&
           view.photo->pixels.size() <= stride_;
  }
  Rgba8* place_of(const View& view) const { return pixels_.data() + view.number * stride_; }

  std::vector<ImageSize> sizes_;
  std::size_t stride_;
  DeviceArray<Rgba8> pixels_;
};

}  // namespace msp::cuda
