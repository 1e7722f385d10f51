// Microsoft's DirectML.dll on a Direct3D 12 device that keeps its buffers in host memory and runs no shader.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

struct MockDevice {
  void* directml;
  void* queue;
};

struct MockDevice make_mock_device(void);

#ifdef __cplusplus
}
#endif
