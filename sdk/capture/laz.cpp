#include "capture/las.h"

#ifdef MSP_HAS_LASZIP
#include <laszip/laszip_api.h>
#endif

namespace msp {

#ifdef MSP_HAS_LASZIP

LasRecordReader open_laz(const ByteSource& source, const LasHeader& /*header*/) {
  laszip_POINTER created = nullptr;
  if (laszip_create(&created) != 0) throw std::bad_alloc();
  const std::shared_ptr<void> reader(created, [](laszip_POINTER own) {
    laszip_close_reader(own);
    laszip_destroy(own);
  });
  const auto check = [reader](laszip_I32 status) {
    if (status == 0) return;
    laszip_CHAR* cause = nullptr;
    laszip_get_error(reader.get(), &cause);
    fail(Status::corrupt, "truncated or damaged LAZ: {}", cause != nullptr ? cause : "no cause is given");
  };
  laszip_BOOL compressed = 0;
  check(laszip_open_reader(created, source.name().c_str(), &compressed));
  laszip_point* point = nullptr;
  check(laszip_get_point_pointer(created, &point));
  return [created, check, point](std::span<LasRecord> records) {
    for (LasRecord& record : records) {
      check(laszip_read_point(created));
      record = {{point->X, point->Y, point->Z},
                {point->rgb[0], point->rgb[1], point->rgb[2]},
                point->extended_point_type != 0 ? point->extended_classification : point->classification,
                point->withheld_flag != 0};
    }
  };
}

#else

LasRecordReader open_laz(const ByteSource& /*source*/, const LasHeader& /*header*/) {
  fail(Status::unsupported,
       "it is LAZ, and this build has no LASzip; install that and build again, or convert the file to LAS");
}

#endif

}  // namespace msp
