// PROJ and libgeotiff, which are loaded at the first call into them.
#pragma once

#include <proj.h>

#include <memory>
#include <string>

#include "core/late_library.h"

// A function of a library: MSP_PROJ(proj_trans)(...).
#define MSP_PROJ(name) MSP_LATE(MSP_PROJ_SONAME, name)
#define MSP_GEOTIFF(name) MSP_LATE(MSP_GEOTIFF_SONAME, name)

namespace msp {

using ProjObject = std::unique_ptr<PJ, decltype(&proj_destroy)>;

// A context that neither prints nor uses the network.
class ProjContext {
 public:
  ProjContext() : context_(MSP_PROJ(proj_context_create)(), MSP_PROJ(proj_context_destroy)) {
    if (!context_) throw std::bad_alloc();
    MSP_PROJ(proj_log_func)(get(), &complaint_, [](void* complaint, int, const char* message) {
      *static_cast<std::string*>(complaint) = message;
    });
    MSP_PROJ(proj_context_set_enable_network)(get(), 0);
  }
  ProjContext(const ProjContext&) = delete;
  ProjContext& operator=(const ProjContext&) = delete;

  PJ_CONTEXT* get() const { return context_.get(); }
  // Fails, with PROJ's latest complaint, if there is no object.
  ProjObject own(PJ* object) const {
    if (object == nullptr) fail(Status::unsupported, "{}", complaint_);
    return {object, MSP_PROJ(proj_destroy)};
  }

  struct Axis {
    std::string direction;  // Such as "east".
    double metres = 1;      // In its unit.
  };
  Axis axis_of(const ProjObject& crs, int index) const {
    const ProjObject axes = own(MSP_PROJ(proj_crs_get_coordinate_system)(get(), crs.get()));
    const char* direction = "";
    double metres = 1;
    MSP_PROJ(proj_cs_get_axis_info)
    (get(), axes.get(), index, nullptr, nullptr, &direction, &metres, nullptr, nullptr, nullptr);
    return {direction, metres};
  }

 private:
  mutable std::string complaint_ = "no reason is given";
  std::unique_ptr<PJ_CONTEXT, decltype(&proj_context_destroy)> context_;
};

}  // namespace msp
