// Transforms of images. By default each acts on "pixels".

#ifndef TANDEM_ENVS_TRANSFORMS_IMAGES_H_
#define TANDEM_ENVS_TRANSFORMS_IMAGES_H_

#include <cstdint>

#include "tandem/envs/transforms/transform_keys.h"
#include "tandem/modules/transform.h"

namespace tandem {

// From [..., height, width, channels] to float32 [..., channels, height,
// width]. A uint8 image is scaled to run from 0 to 1.
TransformPtr ToTensorImage(const TransformKeys& keys = {});

// The next two take [..., channels, height, width], and keep the dtype.

// From red, green and blue to one channel, with the weights of ITU-R BT.601.
TransformPtr GrayScale(const TransformKeys& keys = {});

// Bilinear, with antialiasing.
TransformPtr Resize(int64_t height, int64_t width,
                    const TransformKeys& keys = {});

}  // namespace tandem

#endif  // TANDEM_ENVS_TRANSFORMS_IMAGES_H_
