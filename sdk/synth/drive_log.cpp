#include "capture/drive_writer.h"
#include "core/parallel.h"
#include "core/shared_progress.h"
#include "synth/drive.h"

namespace msp {

void synthesise_drive(const std::filesystem::path& folder, const DriveOptions& options,
                      const Monitor& monitor) {
  const SyntheticDrive synthetic(options);
  const Drive& drive = synthetic.drive();
  DriveWriter writer(folder, drive, std::nullopt, DriveWriter::PhotoFormat::jpeg);
  const std::size_t cameras = drive.cameras.size(), sensors = cameras + 1;
  SharedProgress progress(monitor, "tracing frames", drive.frames.size(), sensors);
  for_each_index("making frames", drive.frames.size() * sensors, [&](std::size_t index) {
    const std::size_t frame = index / sensors, sensor = index % sensors;
    if (sensor < cameras) {
      writer.write_photo(sensor, frame, synthetic.photo(drive.camera(sensor, drive.frames[frame])));
    } else {
      writer.write_sweep(0, frame, synthetic.sweep(frame).points);
    }
    progress.step();
  });
  writer.finish();
}

}  // namespace msp
