/* Metrosplat: trains, stores and renders 3D Gaussian splats. This header is C99 and C++11.
 *
 * Rules that hold for every function unless its comment says otherwise:
 *
 * Names      A function is msp_<subject>_<action>. One whose action starts with `get` changes nothing.
 * Failure    A function returns an msp_status, and msp_last_error() has the details. Any function may fail
 *            with MSP_ERROR_ARGUMENT or MSP_ERROR_MEMORY, and any that reports progress with
 *            MSP_ERROR_CANCELLED; comments name the other failures. The library never prints or exits, and
 *            damaged files are safe to open.
 * Handles    A handle that a function puts in `out` is yours until its release function, and is NULL after a
 *            failure. Handles keep what they need alive, so they may be released in any order. Releasing
 *            NULL does nothing. No other call may be using a handle while it is released.
 * Pointers   Must not be NULL, except that NULL `options` means the defaults. Nothing that you pass is kept
 *            after the call, except callbacks and their user data. Strings and paths are UTF-8.
 * Progress   A call reports to the context that it is given, or else to the one that made its first handle.
 * Structs    Start each one, input or output, from its MSP_..._INIT, which sets struct_size and the
 *            defaults. Structs have no padding and grow only at the end, so old programs keep working. A
 *            struct longer than the library knows is accepted as input if the extra bytes are zero, and has
 *            them zeroed as output.
 * Threads    A function that takes a const handle may be called on it from several threads at once. One that
 *            takes a non-const handle needs it to itself.
 * Files      Are replaced atomically: after a failure or a cancel, an existing file is as it was.
 * Space      Positions and lengths are in the frame and units of the capture. A camera looks along +z, with
 *            +x right and +y down. The centre of the top-left pixel is (0.5, 0.5).
 * Images     Are rows from the top with no padding. Colour is in the photos' own (sRGB) encoding, from 0 to
 *            1 as floats.
 */
#ifndef METROSPLAT_METROSPLAT_H
#define METROSPLAT_METROSPLAT_H

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define MSP_API __attribute__((visibility("default")))
#else
#define MSP_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/** This header's release. msp_version() gives the library's. */
#define MSP_VERSION_MAJOR 1
#define MSP_VERSION_MINOR 0
#define MSP_VERSION_PATCH 0

/** For a field that allows it: leaves the choice to the library, as the field's comment says. */
#define MSP_AUTO (-1)
/** The longest side, in pixels, of a photo or a frame. */
#define MSP_MAX_IMAGE_SIDE 16384
#define MSP_MAX_LENS_PARAMETERS 16
/** The highest band of the spherical harmonics that give a splat's colour. */
#define MSP_MAX_SH_DEGREE 3

/** 1 or 0. */
typedef int32_t msp_bool;
/** 1, 0 or MSP_AUTO. */
typedef int32_t msp_auto_bool;

/** A device to work on, its budgets, and the way that jobs talk to the host. */
typedef struct msp_context msp_context;
/** Makes a capture from the host's memory, which it copies. A failed call adds nothing. */
typedef struct msp_capture_builder msp_capture_builder;
/** Posed photos with points, or a driving log. It never changes. */
typedef struct msp_capture msp_capture;
/** Splats, read a tile at a time. It never changes. */
typedef struct msp_scene msp_scene;
/** What is damaged in a splat file. */
typedef struct msp_verification msp_verification;
/** Draws a scene, and keeps the tiles that its views need. */
typedef struct msp_renderer msp_renderer;
/** A model that is being fitted to a capture. */
typedef struct msp_trainer msp_trainer;
/** A scene's scores on held-out photos. */
typedef struct msp_evaluation msp_evaluation;
/** A rebuilt drive, changed by a scenario, at one time. */
typedef struct msp_simulation msp_simulation;
/** A timeline that is being recorded. */
typedef struct msp_trace msp_trace;

/* ---- Errors and version ---- */

typedef enum msp_status {
  MSP_OK = 0,
  MSP_ERROR_ARGUMENT = 1,    /**< The call makes no sense. */
  MSP_ERROR_IO = 2,          /**< A file is missing, or could not be read or written. */
  MSP_ERROR_CORRUPT = 3,     /**< A file is truncated, damaged or not what it claims to be. */
  MSP_ERROR_VERSION = 4,     /**< A file needs a later release. */
  MSP_ERROR_UNSUPPORTED = 5, /**< Valid input that this release cannot handle, or that is past a limit. */
  MSP_ERROR_MEMORY = 6,      /**< Out of host or device memory, or a budget is too small. */
  MSP_ERROR_DEVICE = 7,      /**< The GPU is absent or has failed. */
  MSP_ERROR_CANCELLED = 8,
  MSP_ERROR_INTERNAL = 9 /**< A fault in the library. */
} msp_status;

/** Why this thread's latest failed call failed, naming the file if there is one; "" if none has.
 *  Valid until the thread's next failure. */
MSP_API const char* msp_last_error(void);

/** The library's version, as "major.minor.patch". Always valid. */
MSP_API const char* msp_version(void);

/* ---- Devices and contexts ---- */

typedef struct msp_device_info {
  uint64_t struct_size;
  const char* id;          /**< As msp_context_options takes it: "cpu", "cuda:0". */
  const char* description; /**< "NVIDIA H100 80GB HBM3", "16 threads, AVX2". */
  uint64_t memory_bytes;
} msp_device_info;
#define MSP_DEVICE_INFO_INIT {sizeof(msp_device_info), NULL, NULL, 0}

/** The number of usable devices: the CPU, then each GPU. Needs no NVIDIA driver. */
MSP_API msp_status msp_device_get_count(uint64_t* count);
/** `index` is below msp_device_get_count(). The strings stay valid until the process ends. */
MSP_API msp_status msp_device_get_info(uint64_t index, msp_device_info* info);

/* How the devices are linked. It is found once, with hwloc and NVML; where they are missing less is known,
 * and no call fails for that. Rates are bytes a second, one way, from published figures. Strings and arrays
 * stay valid until the process ends. */

/** For the CPU the address is "", the node is -1, and the numbers are 0. */
typedef struct msp_device_links {
  uint64_t struct_size;
  const char* pci_address;  /**< "0000:3b:00.0". */
  int32_t numa_node;        /**< An msp_numa_node's id, or -1 if unknown. */
  uint32_t pcie_generation; /**< 0 if unknown, as are the lanes. */
  uint32_t pcie_lanes;
  uint32_t switch_nvlinks; /**< Active NVLinks to NVSwitches. */
  /** These have an item for each device. It is 0 for this one, and for the CPU except in `rates`. */
  const uint32_t* nvlinks;    /**< Those that lead straight to it. */
  const uint8_t* peer_access; /**< 1 if this GPU can address its memory. */
  const double* rates;        /**< To the CPU it is that of the PCIe link, or 0 if unknown. */
} msp_device_links;
#define MSP_DEVICE_LINKS_INIT {sizeof(msp_device_links), NULL, -1, 0, 0, 0, NULL, NULL, NULL}

/** The devices are numbered as for msp_device_get_info(). */
MSP_API msp_status msp_device_get_links(uint64_t index, msp_device_links* links);

typedef struct msp_machine_info {
  uint64_t struct_size;
  uint64_t numa_nodes;
  uint64_t network_cards; /**< Those that are up. */
  uint64_t warning_count;
  const char* const* warnings; /**< What could not be found out, then what would slow training. */
} msp_machine_info;
#define MSP_MACHINE_INFO_INIT {sizeof(msp_machine_info), 0, 0, 0, NULL}

typedef struct msp_numa_node {
  uint64_t struct_size;
  int32_t id; /**< The system's. */
  int32_t socket;
  uint64_t cpus; /**< Hardware threads. */
  uint64_t memory_bytes;
} msp_numa_node;
#define MSP_NUMA_NODE_INIT {sizeof(msp_numa_node), 0, 0, 0, 0}

typedef struct msp_network_card {
  uint64_t struct_size;
  const char* name;  /**< "mlx5_0", "eth0". */
  int32_t numa_node; /**< -1 if unknown. */
  msp_bool rdma;     /**< As with InfiniBand. */
  double rate;       /**< 0 if unknown. */
} msp_network_card;
#define MSP_NETWORK_CARD_INIT {sizeof(msp_network_card), NULL, -1, 0, 0}

/** Counts the parts of this machine, and warns of a slow layout. */
MSP_API msp_status msp_machine_get_info(msp_machine_info* info);
/** `index` is below msp_machine_info's numa_nodes. */
MSP_API msp_status msp_machine_get_numa_node(uint64_t index, msp_numa_node* node);
/** `index` is below msp_machine_info's network_cards. */
MSP_API msp_status msp_machine_get_network_card(uint64_t index, msp_network_card* card);

typedef enum msp_log_level { MSP_LOG_INFO = 0, MSP_LOG_WARNING = 1 } msp_log_level;

/** Callbacks may run on any thread, but those of one context never overlap. Their strings last for the call
 *  only. They may call msp_context_cancel() and the _get_ functions, and must not throw. */
typedef void (*msp_log_callback)(void* user_data, msp_log_level level, const char* message);
/** `stage` is a few words, such as "decoding photos" or "training". Return 0 to go on; anything else makes
 *  the call that is reporting fail with MSP_ERROR_CANCELLED. */
typedef int (*msp_progress_callback)(void* user_data, const char* stage, uint64_t done, uint64_t total);
/** Says that the library has finished with `user_data`: once, on any thread, and only if the call that was
 *  given it succeeds. It must neither throw nor call the library. */
typedef void (*msp_release_callback)(void* user_data);

/** This process as one rank of a job that has a process for each GPU. Give exactly one of the last three.
 *  Joining leaves its GPU current on the calling thread. */
typedef struct msp_membership {
  uint64_t struct_size;
  uint32_t rank; /**< From 0. Rank 0 leads: see msp_trainer_run(). */
  uint32_t ranks;
  /** Among the ranks of this machine. The first picks the GPU, and by the second they share its memory. */
  uint32_t local_rank;
  uint32_t local_ranks;
  /** "host:port", where rank 0 is to listen. While ranks meet, it is put in $NCCL_COMM_ID. */
  const char* meeting_point;
  const uint8_t* nccl_id; /**< MSP_NCCL_ID_BYTES, the same on every rank. It serves one trainer. */
  /** An ncclComm_t on the context's GPU, which then gives `rank` and `ranks`. A trainer uses it only to make
   *  its own. */
  void* nccl_communicator;
} msp_membership;
#define MSP_MEMBERSHIP_INIT {sizeof(msp_membership), 0, 1, 0, 1, NULL, NULL, NULL}
#define MSP_NCCL_ID_BYTES 128

/** Reads the variables of torchrun, mpirun or srun. With none, the process is rank 0 of 1. The string lasts
 *  until the process ends. Fails with MSP_ERROR_ARGUMENT if they make no sense. */
MSP_API msp_status msp_membership_from_launcher(msp_membership* membership);
/** Writes MSP_NCCL_ID_BYTES, for rank 0 to hand to the others.
 *  Fails with MSP_ERROR_UNSUPPORTED without NCCL. */
MSP_API msp_status msp_membership_make_nccl_id(uint8_t* id);

typedef struct msp_context_options {
  uint64_t struct_size;
  /** "auto" (or NULL), "cpu", "cuda" or "cuda:N". "auto" takes a GPU if there is one, and logs why if not.
   *  "cuda:all", or a list such as "cuda:0,cuda:2" or "cpu,cpu", trains with a rank on each; other jobs use
   *  the first. With a membership, `local_rank` picks one from the list, or from all GPUs. */
  const char* device;
  msp_log_callback log;           /**< May be NULL. */
  msp_progress_callback progress; /**< May be NULL. */
  /** For the callbacks. Must stay valid until the context and every handle made from it are released. */
  void* user_data;
  msp_release_callback release; /**< May be NULL. It is called then. */
  /** Budgets: the bytes that each trainer, renderer or evaluation may take for splats, photos and scratch.
   *  MSP_AUTO: most of what is free when it is created. On a GPU, device_memory counts the driver's own
   *  share; on the CPU it is the part of host_memory that plays a GPU's. Each rank has all of the first, and
   *  the ranks of one process share the second. */
  int64_t device_memory;
  int64_t host_memory;
  /** An existing folder for the splats that fit in neither budget. Its files have no names, and go however
   *  the process ends. NULL: $TMPDIR, or else /var/tmp. */
  const char* spill_folder;
  const msp_membership* membership; /**< NULL if this process is alone. It is copied. */
  /** How long ranks wait for one that is alive but does not come, before all fail. MSP_AUTO: 60. */
  double stall_seconds;
} msp_context_options;
/* clang-format off */
#define MSP_CONTEXT_OPTIONS_INIT {sizeof(msp_context_options), NULL, NULL, NULL, NULL, NULL, MSP_AUTO, \
                                  MSP_AUTO, NULL, NULL, MSP_AUTO}
/* clang-format on */

/** Captures and scenes may be used with any context, and not only with the one that made them.
 *  Fails with MSP_ERROR_DEVICE if a GPU was asked for and cannot be used, and with _IO if a spill folder was
 *  given and cannot be written to. */
MSP_API msp_status msp_context_create(const msp_context_options* options, msp_context** out);
/** Handles that were made from it go on working. */
MSP_API void msp_context_release(msp_context* context);

/** The device that was chosen, or the first of them. The strings last as long as the handle. */
MSP_API msp_status msp_context_get_device(const msp_context* context, msp_device_info* info);

/** Makes every call that reports progress to this context, now or later, fail with MSP_ERROR_CANCELLED at its
 *  next report. Safe in a signal handler. Does nothing with NULL. */
MSP_API void msp_context_cancel(const msp_context* context);
/** Undoes msp_context_cancel(), so that the work so far can be saved or carried on. */
MSP_API void msp_context_clear_cancel(const msp_context* context);

typedef enum msp_link_kind {
  MSP_LINK_HOST_TO_DEVICE = 0, /**< From pinned memory to the first GPU. */
  MSP_LINK_DEVICE_TO_HOST = 1,
  MSP_LINK_PEER = 2,       /**< From rank 0 to rank 1. */
  MSP_LINK_ALL_TO_ALL = 3, /**< Each rank sends the bytes, split evenly among the others. */
  MSP_LINK_ALL_REDUCE = 4  /**< From host memory to host memory. */
} msp_link_kind;

/** It comes in arrays, so it has no struct_size and will never grow. */
typedef struct msp_link_sample {
  uint32_t kind; /**< An msp_link_kind. */
  uint32_t bytes;
  double blocking_rate;   /**< Bytes a second, waiting for each message. */
  double overlapped_rate; /**< With several in flight. */
} msp_link_sample;
#define MSP_MAX_LINK_SAMPLES 40

/** Measures the context's links with messages of 4 KiB to 64 MiB, and writes at most `capacity` samples. The
 *  first two kinds need a GPU, and the rest two ranks. Every process of a job calls it. Reports progress. */
MSP_API msp_status msp_context_measure_links(const msp_context* context, msp_link_sample* samples,
                                             uint64_t capacity, uint64_t* count);

/* ---- Cameras ---- */

/** Every lens's parameters begin with fx, fy, cx and cy, in pixels; comments list the rest. A point lands at
 *  (fx x' + cx, fy y' + cy), and docs/lenses.md gives x' and y'. Depth is z for the first three and the last,
 *  and distance for the others. */
typedef enum msp_lens {
  MSP_LENS_PINHOLE = 0,
  MSP_LENS_OPENCV = 1,           /**< k1 k2 p1 p2 k3 k4 k5 k6 */
  MSP_LENS_BROWN = 2,            /**< k1 k2 p1 p2 k3 k4 sx sy skew */
  MSP_LENS_FISHEYE = 3,          /**< The same. */
  MSP_LENS_FISHEYE624 = 4,       /**< k1 k2 k3 k4 k5 k6 p2 p1 s1 s2 s3 s4 */
  MSP_LENS_FOV = 5,              /**< omega */
  MSP_LENS_DIVISION = 6,         /**< k */
  MSP_LENS_EUCM = 7,             /**< alpha beta */
  MSP_LENS_F_THETA = 8,          /**< k2 k3 k4 k5 skew skew_y */
  MSP_LENS_INVERSE_F_THETA = 9,  /**< The same. */
  MSP_LENS_EQUIRECTANGULAR = 10, /**< fx and fy are pixels to a radian. */
  MSP_LENS_ORTHOGRAPHIC = 11     /**< fx and fy are pixels to a unit of length. */
} msp_lens;

/** A few words, such as "fisheye". Always valid; NULL if it is no lens. */
MSP_API const char* msp_lens_get_name(uint32_t lens);

/** A point p of the world lies at rotation * (p - position) in the camera's frame. Every number is finite. */
typedef struct msp_camera {
  uint64_t struct_size;
  uint32_t width; /**< Pixels, from 1 to MSP_MAX_IMAGE_SIDE, as is the height. */
  uint32_t height;
  uint32_t lens;                              /**< An msp_lens. */
  uint32_t reserved;                          /**< 0. */
  double parameters[MSP_MAX_LENS_PARAMETERS]; /**< The lens's own, then zeros. */
  /** Row by row: the camera's right, down and forward in the world. Orthonormal to 0.001; not a mirror. */
  double rotation[9];
  double position[3];
  /** In seconds, as are the next two: when the middle of the image is half exposed. It places a drive's
   *  actors. */
  double time;
  /** For a rolling shutter: from when the left edge is read to when the right one is, and from the top to the
   *  bottom. Negative for the other way. */
  double readout[2];
  double exposure; /**< For motion blur. With the readout it is at most 10. */
  /** Along the world's axes, for those two: lengths a second, and an axis times radians a second. */
  double velocity[3];
  double angular_velocity[3];
} msp_camera;
/* clang-format off */
#define MSP_CAMERA_INIT {sizeof(msp_camera), 0, 0, MSP_LENS_PINHOLE, 0, {0}, {1, 0, 0, 0, 1, 0, 0, 0, 1}, {0}, \
                         0, {0}, 0, {0}, {0}}
/* clang-format on */

/** Changes a camera to the same view at round(size / downscale), as training and evaluation do. */
MSP_API msp_status msp_camera_downscale(msp_camera* camera, uint32_t downscale);

/* ---- The map ---- */

/** Where a frame lies: a point p of it is at scale * rotation * p + translation in a coordinate reference
 *  system. Eastings come before northings. Heights keep the datum that they came with. */
typedef struct msp_georeference {
  uint64_t struct_size;
  /** Geocentric or projected: "EPSG:4978", WKT or a PROJ string, of at most 4096 bytes. As output it lasts as
   *  long as the handle, and is NULL if there is no georeference. */
  const char* crs;
  double rotation[9]; /**< Row by row. */
  double translation[3];
  double scale;
} msp_georeference;
#define MSP_GEOREFERENCE_INIT {sizeof(msp_georeference), NULL, {1, 0, 0, 0, 1, 0, 0, 0, 1}, {0}, 1}

typedef struct msp_place {
  uint64_t struct_size;
  double latitude; /**< Degrees of WGS 84, as is the longitude. */
  double longitude;
  double height; /**< Metres. */
} msp_place;
#define MSP_PLACE_INIT {sizeof(msp_place), 0, 0, 0}

/** Where a point x y z of the frame is on the Earth.
 *  Fails with MSP_ERROR_UNSUPPORTED if the CRS is not known, or does not reach there. */
MSP_API msp_status msp_georeference_locate(const msp_georeference* georeference, const double* point,
                                           msp_place* place);

/* ---- Captures ---- */

typedef struct msp_capture_options {
  uint64_t struct_size;
  /** NULL, or the CRS of poses that are in map coordinates, as in msp_georeference. Without it the
   *  georeference is the pose file's own, or else a fit to the photos' GPS positions. */
  const char* crs;
  /** Paths of LAS, LAZ or PLY point clouds. Those with no CRS are in the frame of the poses. */
  const char* const* lidar;
  uint64_t lidar_count;
  /** The points near the capture are thinned to this many, of 32 bytes each. MSP_AUTO: 4,000,000. */
  int64_t max_lidar_points;
  /** Whether to move lidar that is a little off onto the sparse points, or only to warn of it. Default: 1.
   *  Likewise whether to correct the poses of a KITTI log by its sweeps, which reads them all. */
  msp_auto_bool align_lidar;
  /** Whether to pose a folder of bare photos with the `colmap` on the PATH, which takes long and writes
   *  to the folder, or to refuse it. Default: 1. */
  msp_auto_bool run_colmap;
} msp_capture_options;
#define MSP_CAPTURE_OPTIONS_INIT {sizeof(msp_capture_options), NULL, NULL, 0, MSP_AUTO, MSP_AUTO, MSP_AUTO}

/** Opens a folder or file of poses: COLMAP's, transforms.json, OpenSfM's or Metashape's XML; or a
 *  driving log, as docs/driving-logs.md tells. Reads the photos' headers. Their pixels are read whenever they
 *  are needed, so the files must stay in place while a trainer or an evaluation uses them. A photo that is
 *  absent now is left out, with a warning. It also warns of whatever looks wrong in the poses, lenses and
 *  points. Reports progress. Fails with MSP_ERROR_IO, _CORRUPT or _UNSUPPORTED; the last also for lidar that
 *  lies elsewhere. */
MSP_API msp_status msp_capture_open(const msp_context* context, const char* path,
                                    const msp_capture_options* options, msp_capture** out);
/** Trainers and evaluations of it go on working. */
MSP_API void msp_capture_release(msp_capture* capture);

typedef struct msp_capture_info {
  uint64_t struct_size;
  uint64_t photos;
  uint64_t cameras; /**< Distinct calibrations; or those on the vehicle, in a drive. */
  uint64_t points;
  uint64_t lidar_points; /**< Those of a drive's sweeps among them. */
  uint64_t gps_photos;   /**< Those that the georeference was fitted to; 0 if it did not come from GPS. */
  double gps_rms;        /**< Metres from their cameras to their GPS positions, after that fit. */
  uint64_t masks;        /**< Photos that have a mask file. */
  uint64_t depth_maps;
  uint64_t frames; /**< 0 unless it is a driving log, as are the next two. */
  uint64_t sweeps;
  uint64_t actors;
} msp_capture_info;
#define MSP_CAPTURE_INFO_INIT {sizeof(msp_capture_info), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}

/** Counts what it holds. */
MSP_API msp_status msp_capture_get_info(const msp_capture* capture, msp_capture_info* info);
/** A scene that is trained from the capture has the same. */
MSP_API msp_status msp_capture_get_georeference(const msp_capture* capture, msp_georeference* georeference);
/** Photos are sorted by name. A name is a relative path, with '/' between folders and no "..". It lasts as
 *  long as the handle. */
MSP_API msp_status msp_capture_get_name(const msp_capture* capture, uint64_t photo, const char** name);
/** The file that a photo is read from, or "" if it has none. It lasts as long as the handle. */
MSP_API msp_status msp_capture_get_path(const msp_capture* capture, uint64_t photo, const char** path);
/** The lens and pose of a photo, at its full size. */
MSP_API msp_status msp_capture_get_camera(const msp_capture* capture, uint64_t photo, msp_camera* camera);

typedef struct msp_photo {
  uint64_t struct_size;
  const char* name;      /**< A relative path with no "..", unique within the capture. */
  const uint8_t* pixels; /**< At the camera's size. */
  uint64_t pixel_bytes;  /**< width * height * channels. */
  uint32_t channels;     /**< 3 for R G B; 4 for R G B A, not premultiplied. */
  uint32_t reserved;     /**< 0. */
  /** NULL, or width * height bytes: 0 where the photo is to be neither trained on nor scored. */
  const uint8_t* mask;
  /** NULL, or width * height measured depths, finite and as the lens counts them: 0 where there is none. */
  const float* depths;
} msp_photo;
#define MSP_PHOTO_INIT {sizeof(msp_photo), NULL, NULL, 0, 3, 0, NULL, NULL}

/** An empty builder. */
MSP_API msp_status msp_capture_builder_create(msp_capture_builder** out);
/** Captures that it built go on working. */
MSP_API void msp_capture_builder_release(msp_capture_builder* builder);
/** Adds a photo, as taken by the camera. Not for a drive. */
MSP_API msp_status msp_capture_builder_add_photo(msp_capture_builder* builder, const msp_photo* photo,
                                                 const msp_camera* camera);
/** Adds points on the scene's surfaces, from which training starts.
 *  positions  3 * count finite numbers: x y z.
 *  colours    3 * count bytes: R G B. */
MSP_API msp_status msp_capture_builder_add_points(msp_capture_builder* builder, const double* positions,
                                                  const uint8_t* colours, uint64_t count);
/** The same for measured points, such as a lidar's, in the frame of the cameras. They are neither thinned nor
 *  moved. `colours` may be NULL. */
MSP_API msp_status msp_capture_builder_add_lidar(msp_capture_builder* builder, const double* positions,
                                                 const uint8_t* colours, uint64_t count);
/** Places it on the map. Fails with MSP_ERROR_UNSUPPORTED if the CRS is not known, or is in degrees. */
MSP_API msp_status msp_capture_builder_set_georeference(msp_capture_builder* builder,
                                                        const msp_georeference* georeference);
/** A capture of all that has been added, which must include a photo. Checks the names, and that every
 *  position is within 1e12 of the origin. The builder stays as it is. */
MSP_API msp_status msp_capture_builder_build(const msp_capture_builder* builder, msp_capture** out);

/* ---- A host's own driving log ---- */

/* The world is in metres with z up, and times are seconds from near its start. Vehicles, lidars and actors
 * have x forward, y left and z up. Sensors are numbered as they are mounted. */

/** The numbers of a timed pose: a time, a rotation row by row, and a position. A point p of the body then
 *  lies at rotation * p + position in the world. Times rise, and the path between them is smooth. */
#define MSP_POSE_NUMBERS 13

/** Makes the capture a drive. Call it once, before any photo is added.
 *  frame_times  `frames` times that rise, at least one.
 *  poses        MSP_POSE_NUMBERS * pose_count numbers: the vehicle at any times, at least one. */
MSP_API msp_status msp_capture_builder_start_drive(msp_capture_builder* builder, const double* frame_times,
                                                   uint64_t frames, const double* poses, uint64_t pose_count);

/** The camera's pose is in the vehicle's frame. Its time and velocities are not used. Names must differ. */
MSP_API msp_status msp_capture_builder_mount_camera(msp_capture_builder* builder, const char* name,
                                                    const msp_camera* camera);

/** Angles are in radians. Azimuths run anticlockwise from its x, seen from above. */
typedef struct msp_lidar {
  uint64_t struct_size;
  double rotation[9]; /**< Row by row. Its point p lies at rotation * p + position on the vehicle. */
  double position[3];
  const double* elevations; /**< One for each beam, in any order. */
  uint64_t beams;           /**< From 1 to 1,024. */
  double azimuths[2];       /**< The least and the most of a sweep, at most a turn apart. */
  double azimuth_step;      /**< Between a beam's rays, of which a sweep has at most 16,384. */
  /** Seconds for a whole turn clockwise; negative for anticlockwise; 0 if a sweep's points are all of one
   *  instant, as they are once motion has been compensated. */
  double period;
  double ranges[2]; /**< The least and the most that count, up to 2,000 m. */
} msp_lidar;
/* clang-format off */
#define MSP_LIDAR_INIT {sizeof(msp_lidar), {1, 0, 0, 0, 1, 0, 0, 0, 1}, {0}, NULL, 0, \
                        {-3.141592653589793, 3.141592653589793}, 0, 0, {1, 200}}
/* clang-format on */

/** Its name must differ from those of the other sensors. */
MSP_API msp_status msp_capture_builder_mount_lidar(msp_capture_builder* builder, const char* name,
                                                   const msp_lidar* lidar);

/** Adds a photo to a frame. `time` is when its middle was half exposed, and gives its pose and velocities. */
MSP_API msp_status msp_capture_builder_add_frame_photo(msp_capture_builder* builder, uint64_t camera,
                                                       uint64_t frame, double time, const msp_photo* photo);

typedef struct msp_sweep {
  uint64_t struct_size;
  /** 4 * count finite numbers: x y z in the lidar's frame as it stood when it faced the point, and an
   *  intensity from 0 to 1. */
  const float* points;
  /** NULL, or each point's index among the elevations. Only with them are dropped rays known. */
  const uint16_t* beams;
  uint64_t count; /**< At most 2^24. */
} msp_sweep;
#define MSP_SWEEP_INIT {sizeof(msp_sweep), NULL, NULL, 0}

/** At most one for each lidar and frame. `time` is when the lidar faced the middle of its azimuths. */
MSP_API msp_status msp_capture_builder_add_sweep(msp_capture_builder* builder, uint64_t lidar, uint64_t frame,
                                                 double time, const msp_sweep* sweep);

/** An actor's labels. */
typedef struct msp_track {
  uint64_t struct_size;
  const char* name;    /**< Unique within the drive, which has at most 65,535. */
  const char* kind;    /**< Such as "Car". */
  double size[3];      /**< Of its box: length, width and height. */
  const double* poses; /**< MSP_POSE_NUMBERS * pose_count numbers, for the middle of its box. */
  uint64_t pose_count; /**< 1 if it stands still. */
  double appears;      /**< It is there from this time to the next. The defaults are no limit. */
  double leaves;
} msp_track;
#define MSP_TRACK_INIT {sizeof(msp_track), NULL, "", {0}, NULL, 0, -1e300, 1e300}

/** Adds an actor. They are numbered as they are added. */
MSP_API msp_status msp_capture_builder_add_track(msp_capture_builder* builder, const msp_track* track);

/* ---- Scenes ---- */

/** Whether the path ends, in any letter case, as a splat file's does; docs/formats.md lists them. An http(s)
 *  address always does. Touches no file, and returns 0 for NULL. */
MSP_API msp_bool msp_scene_accepts_path(const char* path);

/** An SPZ file does not say what its axes are, and tools differ. */
typedef enum msp_spz_axes {
  MSP_SPZ_AXES_SPEC = 0, /**< Right, up and back, as its specification says. */
  MSP_SPZ_AXES_PLY = 1   /**< Those of a PLY, unchanged. */
} msp_spz_axes;

typedef struct msp_open_options {
  uint64_t struct_size;
  uint32_t spz_axes; /**< An msp_spz_axes. */
  uint32_t reserved; /**< 0. */
} msp_open_options;
#define MSP_OPEN_OPTIONS_INIT {sizeof(msp_open_options), MSP_SPZ_AXES_SPEC, 0}

/** Of a .mscene this reads only the header and root index, in one read, so a damaged tile fails the call that
 *  later reads it. Other formats are read whole, into host memory or, past its budget, the spill folder.
 *  `path` may be an http(s) address on a server that honours ranges. A dropped connection is tried again;
 *  a file that changes there fails later reads, and is never mixed with its old self. Reports progress.
 *  Fails with MSP_ERROR_IO, _CORRUPT, _VERSION or _UNSUPPORTED. */
MSP_API msp_status msp_scene_open(const msp_context* context, const char* path,
                                  const msp_open_options* options, msp_scene** out);

/** Fills `buffer` with `length` bytes from `offset`, which lie within the file, and returns 0; anything else
 *  becomes MSP_ERROR_IO. It is called from several threads at once, and must not throw. */
typedef int (*msp_read_callback)(void* user_data, uint64_t offset, void* buffer, uint64_t length);

/** A file that the host supplies. Set either `bytes` or `read`. */
typedef struct msp_source {
  uint64_t struct_size;
  const char* name;  /**< For messages. Its end chooses the format, which is otherwise .mscene. */
  uint64_t size;     /**< In bytes. */
  const void* bytes; /**< The whole file, which is copied. */
  msp_read_callback read;
  /** Passed to `read`. Must stay valid until the scene, and every handle made from it, is released. */
  void* user_data;
  msp_release_callback release; /**< May be NULL. It is called by then. */
} msp_source;
#define MSP_SOURCE_INIT {sizeof(msp_source), "the host's file", 0, NULL, NULL, NULL, NULL}

/** As msp_scene_open(). */
MSP_API msp_status msp_scene_open_source(const msp_context* context, const msp_source* source,
                                         const msp_open_options* options, msp_scene** out);
/** Handles that were made from it go on working. */
MSP_API void msp_scene_release(msp_scene* scene);

/** Splats in the host's arrays. Values mean what they do in a 3DGS PLY. */
typedef struct msp_splats {
  uint64_t struct_size;
  uint64_t count;     /**< How many splats each array has room for. */
  uint32_t sh_degree; /**< 0 to MSP_MAX_SH_DEGREE. */
  uint32_t reserved;  /**< 0. */
  double* positions;  /**< 3 a splat: x y z. */
  float* log_scales;  /**< 3 a splat: ln sigma along its own axes. */
  float* rotations;   /**< 4 a splat: a quaternion w x y z, of any length. */
  float* opacities;   /**< 1 a splat: a logit. */
  /** 3 * (sh_degree + 1)^2 a splat: R G B of each coefficient in turn. The first is the base colour:
   *  colour = 0.5 + 0.28209479 * sh. */
  float* sh;
} msp_splats;
#define MSP_SPLATS_INIT {sizeof(msp_splats), 0, 0, 0, NULL, NULL, NULL, NULL, NULL}

typedef struct msp_scene_options {
  uint64_t struct_size;
  float background[3];  /**< R G B of what shows behind the splats. */
  msp_bool antialiased; /**< Whether the screen-space filter lowers opacity as it widens a splat. */
} msp_scene_options;
#define MSP_SCENE_OPTIONS_INIT {sizeof(msp_scene_options), {0, 0, 0}, 0}

/** Makes a scene from a copy of the splats, in another order. Every array is needed, is only read, and holds
 *  finite numbers. Positions are within 1e18 of the origin. */
MSP_API msp_status msp_scene_create(const msp_context* context, const msp_splats* splats,
                                    const msp_scene_options* options, msp_scene** out);

/** The splats of both scenes, read from them on demand, with no training record. It is drawn as the one with
 *  more splats is, with a warning if they differ. If both are on the map, the other is moved into that one's
 *  frame, and is read once now. A drive is frozen at its first frame, with a warning. */
MSP_API msp_status msp_scene_merge(const msp_context* context, const msp_scene* first,
                                   const msp_scene* second, msp_scene** out);

/** The edits are made in the order of the fields. The defaults change nothing. */
typedef struct msp_edit_options {
  uint64_t struct_size;
  /** If `freeze` is 1, a drive becomes a plain scene of its street and of the actors that are there at
   *  `time`, in seconds. If it is 0, a crop, a count or a transform freezes one at its first frame, with a
   *  warning. */
  double time;
  msp_bool freeze;
  uint32_t reserved;  /**< 0. */
  double crop_min[3]; /**< Keeps the splats whose centres lie in this box or on it. */
  double crop_max[3];
  int64_t max_splats; /**< Keeps those that show most, all over the scene. MSP_AUTO for all. */
  /** The rows of [A | t], which takes p to A p + t. A is a rotation, mirrored or not, times a scale. */
  double transform[12];
  uint64_t sh_degree; /**< Drops the bands above it. */
} msp_edit_options;
/* clang-format off */
#define MSP_EDIT_OPTIONS_INIT {sizeof(msp_edit_options), 0, 0, 0, {-1e300, -1e300, -1e300}, \
                               {1e300, 1e300, 1e300}, MSP_AUTO, {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0}, \
                               MSP_MAX_SH_DEGREE}
/* clang-format on */

/** A changed copy of a scene of any size, which may read the first on demand, and use the spill folder.
 *  Reports progress. Fails with MSP_ERROR_IO or _CORRUPT. */
MSP_API msp_status msp_scene_edit(const msp_scene* scene, const msp_edit_options* options, msp_scene** out);

typedef struct msp_scene_info {
  uint64_t struct_size;
  uint64_t splats;
  uint64_t tiles;
  double bounds_min[3]; /**< The box around the splats' centres; zeros if there are none. */
  double bounds_max[3];
  float background[3];
  msp_bool antialiased;
  uint32_t sh_degree;
  msp_bool checkpoint; /**< Whether it holds the optimiser's state, so that training can resume from it. */
  uint64_t bytes_read; /**< From its file, so far. */
  uint64_t levels; /**< Of detail, counting the finest, which is the one that `splats` and `tiles` count. */
  /** The rest are 0 unless it is a rebuilt drive, of which the fields above describe the street alone. */
  uint64_t actors;
  uint64_t actor_splats; /**< Of them all. */
  uint64_t frames;       /**< At least 1 in a drive. */
  uint64_t cameras;      /**< On its vehicle, as are the lidars. */
  uint64_t lidars;
  double first_time; /**< Of its frames, in seconds. */
  double last_time;
} msp_scene_info;
#define MSP_SCENE_INFO_INIT {sizeof(msp_scene_info), 0, 0, {0}, {0}, {0}, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}

/** Of a drive it reads the tracks, once, and so may fail with MSP_ERROR_IO or _CORRUPT. */
MSP_API msp_status msp_scene_get_info(const msp_scene* scene, msp_scene_info* info);
/** Where the scene lies on the map, if that is known. */
MSP_API msp_status msp_scene_get_georeference(const msp_scene* scene, msp_georeference* georeference);

/** Something that has its own splats and track in a rebuilt drive, whose world is in metres with z up. */
typedef struct msp_actor {
  uint64_t struct_size;
  const char* name; /**< Unique within the drive. It lasts as long as the handle, as does the kind. */
  const char* kind; /**< As the log calls it, such as "Car". */
  uint64_t splats;
  double size[3]; /**< Of its box, along its own axes: x forward, y left and z up. */
  double appears; /**< In seconds, as is the next. Either may be infinite. */
  double leaves;
  /** Row by row. A point p, from the middle of its box, lies at rotation * p + position in the world. */
  double rotation[9];
  double position[3];
  msp_bool present;  /**< Whether it is there at the time. It has a pose either way. */
  uint32_t reserved; /**< 0. */
} msp_actor;
#define MSP_ACTOR_INIT {sizeof(msp_actor), NULL, NULL, 0, {0}, 0, 0, {1, 0, 0, 0, 1, 0, 0, 0, 1}, {0}, 0, 0}

/** An actor at a finite time, in seconds. Fails with MSP_ERROR_IO or _CORRUPT. */
MSP_API msp_status msp_scene_get_actor(const msp_scene* scene, uint64_t index, double time, msp_actor* actor);

/** How a scene was trained. All zeros if it has no record, as when it comes from a PLY. */
typedef struct msp_training_info {
  uint64_t struct_size;
  uint64_t photos;        /**< Those trained on. */
  uint64_t steps;         /**< Taken. */
  uint64_t planned_steps; /**< More than `steps` if training was stopped early. */
  uint64_t max_splats;
  uint64_t seed;
  uint32_t holdout;
  uint32_t downscale;
  msp_bool exposure; /**< These four are as in msp_train_options. */
  msp_bool refine_poses;
  msp_bool robust;
  msp_bool sky;
} msp_training_info;
#define MSP_TRAINING_INFO_INIT {sizeof(msp_training_info), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}

/** Reads its record of training. Fails with MSP_ERROR_IO or _CORRUPT. */
MSP_API msp_status msp_scene_get_training(const msp_scene* scene, msp_training_info* info);

#define MSP_NO_TILE UINT64_MAX

typedef struct msp_tile_info {
  uint64_t struct_size;
  uint64_t splats;
  double bounds_min[3]; /**< The box around the centres of the finest splats that it has or stands in for. */
  double bounds_max[3];
  uint64_t level;  /**< 0 for the finest. */
  uint64_t parent; /**< The tile of merged splats that stands in for it and its siblings, or MSP_NO_TILE. */
  double error;    /**< The size of the detail that it lacks, as a length. 0 at the finest level. */
} msp_tile_info;
#define MSP_TILE_INFO_INIT {sizeof(msp_tile_info), 0, {0}, {0}, 0, 0, 0}

/** A tile is up to 8,192 splats that lie close together. Those of the finest level are numbered from 0. The
 *  others have large numbers, which msp_scene_select_tiles() and `parent` give.
 *  Fails with MSP_ERROR_IO or _CORRUPT. */
MSP_API msp_status msp_scene_get_tile(const msp_scene* scene, uint64_t tile, msp_tile_info* info);
/** Fills the start of each array that is not NULL. splats->count is at least the tile's. SH bands beyond
 *  splats->sh_degree are dropped, and those beyond the scene's are zeros.
 *  Fails with MSP_ERROR_IO or _CORRUPT; other tiles can still be read. */
MSP_API msp_status msp_scene_read_tile(const msp_scene* scene, uint64_t tile, const msp_splats* splats);

/** A camera on a circle around the scene, looking at its centre. The circle and the lens follow the photos
 *  that the scene was trained on; with no record of them, up is taken to be -y. If they see an object from
 *  one side only, it is an arc over that side. In a drive it is a short arc over the vehicle, looking
 *  ahead, at the time of the first frame.
 *  turns  How far along, from 0 up to 1, where it starts again.
 *  Fails with MSP_ERROR_IO or _CORRUPT. */
MSP_API msp_status msp_scene_get_orbit_camera(const msp_scene* scene, double turns, msp_camera* camera);

/** If the scene was rebuilt from this driving log, the log with its cameras where training found them to have
 *  been, which is how msp_evaluation_create() draws them. Of any other capture it is a copy.
 *  Fails with MSP_ERROR_IO or _CORRUPT. */
MSP_API msp_status msp_scene_refine_capture(const msp_scene* scene, const msp_capture* capture,
                                            msp_capture** out);

typedef enum msp_encoding {
  MSP_ENCODING_EXACT = 0,
  MSP_ENCODING_COMPACT = 1 /**< Rounded, for delivery. Only for a .mscene that is no checkpoint. */
} msp_encoding;

typedef struct msp_save_options {
  uint64_t struct_size;
  msp_bool checkpoint;  /**< Includes the optimiser's state, which needs a .mscene. */
  uint32_t encoding;    /**< An msp_encoding. */
  uint32_t spz_axes;    /**< An msp_spz_axes. */
  uint32_t spz_version; /**< 2 to 4, or 0 for 3, which the most tools read. */
} msp_save_options;
#define MSP_SAVE_OPTIONS_INIT {sizeof(msp_save_options), 0, MSP_ENCODING_EXACT, MSP_SPZ_AXES_SPEC, 0}

/** The end of the name chooses the format. A .mscene gets levels of detail, unless it is a checkpoint, and
 *  its tiles may change their order. The folder must exist; the file may be the scene's own. It streams,
 *  and reports progress. For any other format a drive is frozen at its first frame, with a warning.
 *  Fails with MSP_ERROR_IO, _CORRUPT or _UNSUPPORTED. */
MSP_API msp_status msp_scene_save(const msp_scene* scene, const char* path, const msp_save_options* options);
/** Fails as a save would for a wrong extension or a place that cannot be written to, and changes nothing.
 *  Call it before a long job. */
MSP_API msp_status msp_scene_check_save_path(const char* path, const msp_save_options* options);

/** Reads and checks the whole of a splat file, at a path or an address. Damage is a result, not a failure.
 *  Reports progress. Fails with MSP_ERROR_IO, _VERSION or _UNSUPPORTED. */
MSP_API msp_status msp_verification_create(const msp_context* context, const char* path,
                                           msp_verification** out);
/** Its messages go with it. */
MSP_API void msp_verification_release(msp_verification* verification);

typedef struct msp_verification_info {
  uint64_t struct_size;
  uint64_t problems; /**< 0 if the file is sound. */
  uint64_t tiles;
  uint64_t damaged_tiles;
  uint64_t splats; /**< In the other tiles. */
} msp_verification_info;
#define MSP_VERIFICATION_INFO_INIT {sizeof(msp_verification_info), 0, 0, 0, 0}

/** Counts the problems, and what is sound. */
MSP_API msp_status msp_verification_get_info(const msp_verification* verification,
                                             msp_verification_info* info);
/** The message names the file, the part and the cause, and lasts as long as the handle. */
MSP_API msp_status msp_verification_get_problem(const msp_verification* verification, uint64_t problem,
                                                const char** message);

typedef struct msp_repair_info {
  uint64_t struct_size;
  uint64_t splats;      /**< Those kept, with a drive's actors'. */
  uint64_t lost_splats; /**< As far as the damaged file still tells. */
  uint64_t losses;      /**< Of splats or anything else. 0 if the new file has all that the old one had. */
  msp_bool checkpoint;  /**< Whether training can resume from the new file. */
  uint32_t reserved;    /**< 0. */
} msp_repair_info;
#define MSP_REPAIR_INFO_INIT {sizeof(msp_repair_info), 0, 0, 0, 0, 0}

/** Writes every undamaged tile of a .mscene, at a path or an address, to another .mscene, with a new index
 *  and new levels of detail. The file need not open. Each loss is logged as a warning. Reports progress.
 *  Fails with MSP_ERROR_IO, _VERSION or _UNSUPPORTED, or with _CORRUPT if nothing is left. */
MSP_API msp_status msp_context_repair_scene(const msp_context* context, const char* path,
                                            const char* repaired_path, msp_repair_info* info);

/* ---- Rendering ---- */

typedef struct msp_render_options {
  uint64_t struct_size;
  float background[3];       /**< All MSP_AUTO for the scene's own. */
  msp_auto_bool antialiased; /**< Default: the scene's own, which is what it was fitted to. */
  /** Coarser tiles are drawn where their error on screen is at most this many pixels. MSP_AUTO: 1, at which
   *  the difference is hard to see. 0 for the finest level only, with the filter of training at any
   *  distance. */
  double detail;
  /** Budgets, which make the picture coarser where the scene has levels of detail. 0 for none.
   *  The first is for the splats in the tiles that are drawn; the coarsest level is drawn whatever it has. */
  uint64_t max_splats;
  /** For all the tiles that a renderer keeps, at 150 bytes a splat. It is never exceeded: a view whose
   *  coarsest tiles do not fit fails with MSP_ERROR_MEMORY. */
  uint64_t max_bytes;
  /** 0 to wait for every tile, so that the picture depends on the camera and these options alone. 1 to draw
   *  at once with the tiles that have arrived, while the rest load in the background, within the device's
   *  memory. */
  msp_bool streaming;
  uint32_t reserved; /**< 0. */
} msp_render_options;
/* clang-format off */
#define MSP_RENDER_OPTIONS_INIT {sizeof(msp_render_options), {MSP_AUTO, MSP_AUTO, MSP_AUTO}, MSP_AUTO, \
                                 MSP_AUTO, 0, 0, 0, 0}
/* clang-format on */

/** For a host with a renderer of its own: the tiles that msp_renderer_render() would draw for these options,
 *  which are sorted together. Reads only the index, and waits for it. Sets `count` to how many there are, and
 *  fills `tiles` with the first `capacity` of them; with a capacity of 0 it may be NULL.
 *  Fails with MSP_ERROR_IO or _CORRUPT. */
MSP_API msp_status msp_scene_select_tiles(const msp_scene* scene, const msp_camera* camera,
                                          const msp_render_options* options, uint64_t* tiles,
                                          uint64_t capacity, uint64_t* count);

/** Memory to render into. Leave NULL the outputs that you do not want. If the context has a GPU, each but
 *  `normal` may be CUDA memory, on which none of your own work is pending. */
typedef struct msp_frame {
  uint64_t struct_size;
  uint64_t pixels; /**< How many each array has room for: at least the camera's width * height. */
  float* colour;   /**< 3 a pixel: R G B over the background. May exceed 1. */
  float* alpha;    /**< 1 a pixel: how much of the background the splats hide. */
  /** 1 a pixel: expected depth, the blend-weighted mean of the depths of the splats' centres.
   *  0 where alpha is 0. At an edge it lies between the two surfaces. */
  float* depth;
  /** 1 a pixel: the depth of the splat that takes alpha to a half, which is always on one surface; or 0. */
  float* median_depth;
  /** 3 a pixel: x y z in the world, of unit length and facing the camera; or zeros. It is the mean of the
   *  splats' shortest axes, and takes a second pass. */
  float* normal;
} msp_frame;
#define MSP_FRAME_INIT {sizeof(msp_frame), 0, NULL, NULL, NULL, NULL, NULL}

/** A renderer reads tiles as views need them, on threads of its own, and keeps those that were needed last.
 *  The scene may be larger than the context's budgets. Fails with MSP_ERROR_DEVICE. For a budget that is too
 *  small it fails with _MEMORY, and the message names the least that would do. */
MSP_API msp_status msp_renderer_create(const msp_context* context, const msp_scene* scene,
                                       msp_renderer** out);
/** Waits for the reads that have begun, and drops the rest. */
MSP_API void msp_renderer_release(msp_renderer* renderer);
/** Returns when the frame is filled. A view that is too large for the budgets is drawn in several windows.
 *  Fails with MSP_ERROR_DEVICE, or with _IO if the spill folder's disk is full. A frame that waits reports
 *  progress, and fails with _IO or _CORRUPT for a tile that cannot be read. A streaming one logs a warning,
 *  draws that tile's parent, and tries again later. */
MSP_API msp_status msp_renderer_render(msp_renderer* renderer, const msp_camera* camera,
                                       const msp_render_options* options, const msp_frame* frame);

/** What the latest frame drew. */
typedef struct msp_renderer_info {
  uint64_t struct_size;
  uint64_t tiles;
  uint64_t splats;     /**< In those tiles. */
  double error_pixels; /**< The largest of theirs on screen. */
  /** Reads that a streaming frame still lacked. More may follow from them; 0 means that it was complete. */
  uint64_t pending_reads;
  uint64_t failed_reads;      /**< Those of them that have failed so far. */
  uint64_t cached_bytes;      /**< What max_bytes limits. */
  uint64_t peak_device_bytes; /**< As in msp_traffic. */
  /** Whether part of the view had no tile of any level yet. With levels of detail, that ends once the
   *  coarsest has arrived. */
  msp_bool has_holes;
  msp_bool limited; /**< Whether a budget kept it coarser than `detail`. */
} msp_renderer_info;
#define MSP_RENDERER_INFO_INIT {sizeof(msp_renderer_info), 0, 0, 0, 0, 0, 0, 0, 0, 0}

/** All zeros before the first frame. */
MSP_API msp_status msp_renderer_get_info(const msp_renderer* renderer, msp_renderer_info* info);

typedef struct msp_pick {
  uint64_t struct_size;
  double depth;       /**< The pixel's median depth. 0 if it shows no surface, and then so is the position. */
  double position[3]; /**< In the world, at that depth on the ray through (u, v). */
} msp_pick;
#define MSP_PICK_INIT {sizeof(msp_pick), 0, {0}}

/** The point of the scene at (u, v), which is in pixels and within the image. It draws that pixel alone, at
 *  the finest level, and fails as msp_renderer_render() does. */
MSP_API msp_status msp_renderer_pick(msp_renderer* renderer, const msp_camera* camera, double u, double v,
                                     msp_pick* pick);

/** Writes frame->colour, clamped to 0..1, as an 8-bit PNG. It must be host memory, and the folder must exist.
 *  Fails with MSP_ERROR_IO. */
MSP_API msp_status msp_frame_write_colour_png(const msp_frame* frame, uint32_t width, uint32_t height,
                                              const char* path);
/** Writes frame->depth as a 16-bit grey PNG of round(depth / unit), held within 1 to 65535; 0 is for pixels
 *  with no depth. It needs and fails as msp_frame_write_colour_png() does. */
MSP_API msp_status msp_frame_write_depth_png(const msp_frame* frame, uint32_t width, uint32_t height,
                                             const char* path, double unit);

typedef struct msp_ortho_options {
  uint64_t struct_size;
  double pixel_size; /**< Metres; for a scene with no georeference, its own units. */
  /** West, south, east and north, in the coordinates of the result. All 0 for the bulk of the splats. */
  double bounds[4];
} msp_ortho_options;
#define MSP_ORTHO_OPTIONS_INIT {sizeof(msp_ortho_options), 0.1, {0}}

typedef struct msp_ortho_info {
  uint64_t struct_size;
  uint64_t width; /**< Pixels, as is the height. */
  uint64_t height;
  double bounds[4];  /**< West, south, east and north. */
  uint32_t epsg;     /**< The code of their CRS; 0 for a scene with no georeference. */
  uint32_t reserved; /**< 0. */
} msp_ortho_info;
#define MSP_ORTHO_INFO_INIT {sizeof(msp_ortho_info), 0, 0, {0}, 0, 0}

/** Draws a scene from straight above into two GeoTIFF files, a tile at a time: 8-bit R G B A, and float
 *  heights. They are in the scene's CRS if that is a projected one of EPSG's, or else in its UTM zone. A
 *  scene with no georeference is drawn in its own frame, with a warning. Either path may be NULL; their
 *  folders must exist. Reports progress. Fails as a renderer does, or with MSP_ERROR_UNSUPPORTED for over
 *  2^38 pixels, a scene with nothing to draw or a CRS that is not known. */
MSP_API msp_status msp_context_write_orthophoto(const msp_context* context, const msp_scene* scene,
                                                const char* colour_path, const char* height_path,
                                                const msp_ortho_options* options, msp_ortho_info* info);

/* ---- Training ---- */

/** How gradients return from a batch's views: in 40, 24 or 16 bytes a splat. */
typedef enum msp_gradient_format {
  MSP_GRADIENTS_FP32 = 0,
  MSP_GRADIENTS_FP16 = 1,
  MSP_GRADIENTS_INT8 = 2 /**< With error feedback. */
} msp_gradient_format;

/** A field left at MSP_AUTO takes its default. When resuming, all but view_window come from the checkpoint
 *  instead. */
typedef struct msp_train_options {
  uint64_t struct_size;
  int64_t steps;      /**< In all, counting those before a checkpoint. Default: suits capture and device. */
  int64_t max_splats; /**< Never exceeded. Default: suits capture and device. */
  int64_t seed;       /**< Not negative. Default: 0. */
  int32_t downscale;  /**< Trains at round(size / downscale). Default: 1. */
  /** Keeps out the photos whose index is a multiple of this, N; in a drive, all sensors of the frames whose
   *  index % N is N / 2. Default: 0, for none. */
  int32_t holdout;
  int32_t sh_degree;         /**< 0 to MSP_MAX_SH_DEGREE, which is the default. */
  msp_auto_bool antialiased; /**< As in msp_scene_options. Default: 0. */
  float background[3]; /**< What shows behind the splats, and through a photo's alpha. Default: black. */
  float ssim_share;    /**< Of the loss, from 0 to 1; the rest is L1. Default: the recipe's own. */
  /** Views are shuffled among about this many neighbours: fewer means less paging, and the number of photos
   *  or more is a full shuffle. Default: suits the device's budget. */
  int64_t view_window;
  /* Remedies for flawed captures. Default: 0, since each costs a flawless capture something. */
  msp_auto_bool exposure; /**< Fits each photo's exposure and white balance. The scene has their average. */
  /** Corrects errors of up to about a degree. The scene stays in the capture's frame. */
  msp_auto_bool refine_poses;
  msp_auto_bool robust; /**< Ignores things that moved between photos. */
  /** Seeds a far dome of splats for the sky. The default background is then the sky's colour. */
  msp_auto_bool sky;
  /* Of a driving log. Default: 1, as are then those of `sky` and `refine_poses`.
   * A 0 shows what that part adds. */
  msp_auto_bool lidar;   /**< Seeds from its sweeps, and fits their ranges, intensities and drops. */
  msp_auto_bool actors;  /**< Gives each track splats of its own, and refines it. */
  msp_auto_bool shutter; /**< Models its cameras' readout and exposure. */
  /* A checkpoint keeps neither of the next two. */
  /** How many steps draw their views from the same model, before they update it in turn: up to 8 for each
   *  rank. The result depends on this, and not on the number of ranks. Default: 1 on one rank, or else 2 for
   *  each. */
  int32_t batch;
  int32_t gradients; /**< An msp_gradient_format. Default: MSP_GRADIENTS_FP32. */
  int32_t reserved;  /**< 0. */
} msp_train_options;
/* clang-format off */
#define MSP_TRAIN_OPTIONS_INIT {sizeof(msp_train_options), MSP_AUTO, MSP_AUTO, MSP_AUTO, MSP_AUTO, MSP_AUTO, \
                                MSP_AUTO, MSP_AUTO, {MSP_AUTO, MSP_AUTO, MSP_AUTO}, MSP_AUTO, MSP_AUTO, \
                                MSP_AUTO, MSP_AUTO, MSP_AUTO, MSP_AUTO, MSP_AUTO, MSP_AUTO, MSP_AUTO, \
                                MSP_AUTO, MSP_AUTO, 0}
/* clang-format on */

/** Checks the photos, seeds a model from the capture's points, and logs the settings it picked. With no
 *  points, it first matches some in the photos. The model and the photos may be larger than the context's
 *  budgets. Every process of a job calls it, with the same capture and options. Reports progress.
 *  Fails with MSP_ERROR_IO, _CORRUPT, _UNSUPPORTED or _DEVICE. For a budget that is too small it fails with
 *  _MEMORY, and the message names the least that would do. */
MSP_API msp_status msp_trainer_create(const msp_context* context, const msp_capture* capture,
                                      const msp_train_options* options, msp_trainer** out);
/** The same, but carries on from a checkpoint. The photos and the holdout must be those that it was trained
 *  with, and steps, max_splats and sh_degree no less than it has reached. Budgets and ranks may differ. */
MSP_API msp_status msp_trainer_resume(const msp_context* context, const msp_capture* capture,
                                      const msp_scene* checkpoint, const msp_train_options* options,
                                      msp_trainer** out);
/** The same, but starts a new run from the splats of any scene that lies in the capture's frame. It neither
 *  prunes nor splits them, and has the photos at full size and every SH band from its first step.
 *  It keeps the scene's holdout and remedies, and what they fitted to each photo. */
MSP_API msp_status msp_trainer_refine(const msp_context* context, const msp_capture* capture,
                                      const msp_scene* scene, const msp_train_options* options,
                                      msp_trainer** out);
/** What has not been saved is lost. On rank 0 it ends the job of every rank. */
MSP_API void msp_trainer_release(msp_trainer* trainer);

/** For msp_trainer_run(): all the steps that are left. */
#define MSP_ALL_STEPS INT64_MAX

/** Takes up to `steps` more steps, stopping at the last one planned, and waits for them. Reports the stage
 *  "training" after each. A view that is too large for the budgets is trained in several windows.
 *  Fails with MSP_ERROR_DEVICE, with _IO if the spill folder's disk is full, and with _IO or _CORRUPT if a
 *  photo's file can no longer be read. After those last two, or _CANCELLED, the trainer is whole: save it, or
 *  run it again.
 *  With several ranks, ask for whole batches; cancelling takes effect up to three batches later. If one rank
 *  fails, dies or stalls, all fail with its name, and the trainer can only be released. In a process other
 *  than rank 0's, this serves rank 0, and returns once that has released its trainer. msp_trainer_save() does
 *  nothing there, so that one program suits every rank, and the model cannot be drawn or copied. */
MSP_API msp_status msp_trainer_run(msp_trainer* trainer, uint64_t steps);

typedef struct msp_trainer_info {
  uint64_t struct_size;
  uint64_t photos; /**< Those trained on. */
  uint64_t steps;  /**< Taken, counting those before a checkpoint. */
  uint64_t planned_steps;
  uint64_t splats;
  uint64_t max_splats;
  double loss;          /**< A blend of L1 and 1 - SSIM, smoothed over recent steps. */
  double train_seconds; /**< Spent in msp_trainer_run() by this trainer. */
  uint32_t rank;        /**< The first in this process. */
  uint32_t ranks;
  uint64_t batch;
} msp_trainer_info;
#define MSP_TRAINER_INFO_INIT {sizeof(msp_trainer_info), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}

/** Where a trainer's data lies, and how much of it has moved. Splats move in pages of up to 256. Over several
 *  ranks these are sums, but for the peak and the times, which are the greatest. */
typedef struct msp_traffic {
  uint64_t struct_size;
  /* Now: */
  uint64_t device_page_bytes; /**< Of the pages in each tier. */
  uint64_t host_page_bytes;
  uint64_t disk_page_bytes;
  uint64_t photo_bytes; /**< Of decoded photos in host memory. */
  /* Since the trainer was created: */
  uint64_t peak_device_bytes; /**< With the driver's own share. 0 on the CPU, whose memory is the host's. */
  uint64_t pages_needed;      /**< Summed over views. */
  uint64_t page_hits;         /**< Those of them that were on the device already. */
  uint64_t paged_in_bytes;    /**< To the device. */
  uint64_t paged_out_bytes;   /**< From the device. */
  uint64_t disk_read_bytes;   /**< From the spill folder. */
  uint64_t disk_written_bytes;
  uint64_t split_views; /**< How often a view, or a window of one, was too large and was halved. */
  /** How long a GPU has been busy with kernels, and with moving pages each way, by CUDA events. They overlap,
   *  so their sum may exceed train_seconds. 0 on the CPU. */
  double kernel_seconds;
  double paging_in_seconds;
  double paging_out_seconds;
} msp_traffic;
#define MSP_TRAFFIC_INIT {sizeof(msp_traffic), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}

/** What the ranks of a trainer have sent each other in all, since it was created. */
typedef struct msp_link_report {
  uint64_t struct_size;
  uint64_t records;       /**< Projected splats that went to another rank. */
  uint64_t payload_bytes; /**< Those, and their gradients. */
  uint64_t padding_bytes; /**< The rest of their pages, which travel whole. */
  /** Of those two, what was sent for the windows of views that were split. Nothing else is sent twice. */
  uint64_t window_bytes;
  uint64_t migrated_bytes; /**< Pages that changed their owner. */
  uint64_t other_bytes;    /**< Measured depths, shared sums, and what maintenance tells. */
  double utilisation;      /**< The share of train_seconds that records and gradients need at the links' rated
                              speed. */
  double hidden_share;     /**< Of the time that their transfers took, the share that held up no kernel. */
  double imbalance;        /**< The working time of the busiest rank, over the mean. */
} msp_link_report;
#define MSP_LINK_REPORT_INIT {sizeof(msp_link_report), 0, 0, 0, 0, 0, 0, 0, 0, 0}

/** How far it has come. It may also be called from a running trainer's callbacks, but not from other threads
 *  meanwhile. */
MSP_API msp_status msp_trainer_get_info(msp_trainer* trainer, msp_trainer_info* info);
/** Where its data lies. It may be called as msp_trainer_get_info() may. */
MSP_API msp_status msp_trainer_get_traffic(msp_trainer* trainer, msp_traffic* traffic);
/** What its ranks have sent. It may be called as msp_trainer_get_info() may. */
MSP_API msp_status msp_trainer_get_link_report(msp_trainer* trainer, msp_link_report* report);
/** Draws the model as it stands, as msp_renderer_render() would at the finest level, without changing the
 *  course of training. With several ranks, each call fetches the splats in view from their owners. */
MSP_API msp_status msp_trainer_render(msp_trainer* trainer, const msp_camera* camera,
                                      const msp_render_options* options, const msp_frame* frame);
/** A full copy of the model as it stands, without the optimiser's state. It lies in host memory, outside the
 *  budgets. Fails with MSP_ERROR_IO or _DEVICE. */
MSP_API msp_status msp_trainer_snapshot(msp_trainer* trainer, msp_scene** out);
/** Saves the model as it stands, or a checkpoint of it, as msp_scene_save() would. It streams, and makes no
 *  copy of the model. */
MSP_API msp_status msp_trainer_save(msp_trainer* trainer, const char* path, const msp_save_options* options);

/* ---- Evaluation ---- */

typedef struct msp_evaluation_options {
  uint64_t struct_size;
  int32_t downscale; /**< MSP_AUTO: what the scene was trained with, or else 1. */
  /** Scores the photos whose index is a multiple of this. MSP_AUTO: what the scene was trained with, or 8 if
   *  it held out none or has no record. */
  int32_t holdout;
  /** NULL, or a folder, made if need be, for report.html and its pictures: each view's photo, render and
   *  error, the worst first. */
  const char* report_folder;
} msp_evaluation_options;
#define MSP_EVALUATION_OPTIONS_INIT {sizeof(msp_evaluation_options), MSP_AUTO, MSP_AUTO, NULL}

/** Renders a capture's held-out views on the context's device and scores them against its photos, laid over
 *  the scene's background. Warns if some were trained on. Reports progress.
 *  Fails with MSP_ERROR_IO, _CORRUPT or _DEVICE, or with _UNSUPPORTED for a side under 11 pixels. */
MSP_API msp_status msp_evaluation_create(const msp_context* context, const msp_scene* scene,
                                         const msp_capture* capture, const msp_evaluation_options* options,
                                         msp_evaluation** out);
/** The names of its views go with it. */
MSP_API void msp_evaluation_release(msp_evaluation* evaluation);

typedef struct msp_evaluation_info {
  uint64_t struct_size;
  uint64_t views;
  uint64_t trained_views; /**< Those of them that the scene's record names as trained on. */
  double psnr;            /**< The mean over the views, as is ssim. */
  double ssim;
  uint32_t downscale; /**< As used. */
  uint32_t holdout;
  uint64_t sweeps; /**< Those of a drive that were held out. The rest is 0 if there are none. */
  /** In metres, over their returns. One that meets no surface counts as 10, which is the most. */
  double median_range_error;
  double intensity_error; /**< The root mean square over their returns, whose intensities are from 0 to 1. */
  double drop_accuracy;   /**< The share of their rays that are rightly said to come back or not. */
} msp_evaluation_info;
#define MSP_EVALUATION_INFO_INIT {sizeof(msp_evaluation_info), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}

typedef struct msp_view_score {
  uint64_t struct_size;
  const char* name; /**< The photo's. Lasts as long as the evaluation. */
  double psnr;      /**< In dB, with colours clamped to 0..1. At most 100. */
  double ssim;      /**< With an 11x11 Gaussian window of sigma 1.5, and no padding. */
} msp_view_score;
#define MSP_VIEW_SCORE_INIT {sizeof(msp_view_score), NULL, 0, 0}

/** The scores over all views. */
MSP_API msp_status msp_evaluation_get_info(const msp_evaluation* evaluation, msp_evaluation_info* info);
/** The scores of one view. They are in the order of the photos. */
MSP_API msp_status msp_evaluation_get_view(const msp_evaluation* evaluation, uint64_t view,
                                           msp_view_score* score);

/* ---- Simulation ---- */

/* Its world is in metres with z up. */

/** docs/simulation.md describes a scenario. With neither field, the recorded drive is replayed. */
typedef struct msp_simulation_options {
  uint64_t struct_size;
  const char* scenario_path; /**< NULL, or a JSON file of at most 16 MiB. */
  const char* scenario_text; /**< NULL, or the JSON itself. Its paths start at the current folder. */
} msp_simulation_options;
#define MSP_SIMULATION_OPTIONS_INIT {sizeof(msp_simulation_options), NULL, NULL}

/** It starts at the first frame of the first variant. Fails as a renderer does, or as msp_scene_open() does
 *  for an obstacle's file; with MSP_ERROR_UNSUPPORTED for a scene that is no drive; and with _CORRUPT for a
 *  fault in the scenario, naming the field. */
MSP_API msp_status msp_simulation_create(const msp_context* context, const msp_scene* scene,
                                         const msp_simulation_options* options, msp_simulation** out);
/** The names of its actors and sensors go with it. */
MSP_API void msp_simulation_release(msp_simulation* simulation);

typedef struct msp_simulation_info {
  uint64_t struct_size;
  uint64_t variants;
  uint64_t variant; /**< The current one, which the rest describe. */
  uint64_t frames;
  uint64_t cameras; /**< Sensors are numbered from 0, with these before the lidars. */
  uint64_t lidars;
  uint64_t actors; /**< With clones and obstacles. */
  double time;     /**< The current one, in seconds. */
  double duration; /**< The number of frames times their mean interval. */
} msp_simulation_info;
#define MSP_SIMULATION_INFO_INIT {sizeof(msp_simulation_info), 0, 0, 0, 0, 0, 0, 0, 0}

/** Counts its parts, and gives its time. */
MSP_API msp_status msp_simulation_get_info(const msp_simulation* simulation, msp_simulation_info* info);

/** Goes to the time of a frame of a variant. Another variant may fail as msp_simulation_create() does. */
MSP_API msp_status msp_simulation_seek(msp_simulation* simulation, uint64_t variant, uint64_t frame);
/** Goes to any time, within 1e9 seconds of 0. */
MSP_API msp_status msp_simulation_set_time(msp_simulation* simulation, double time);

/** In place of the index of an actor: the vehicle that carries the sensors. */
#define MSP_VEHICLE UINT64_MAX

/** Of the vehicle's origin, or the middle of an actor's box. Their axes are x forward, y left and z up. */
typedef struct msp_motion {
  uint64_t struct_size;
  double rotation[9]; /**< Row by row. Its own point p lies at rotation * p + position in the world. */
  double position[3];
  /** Along the world's axes: metres a second, and an axis times radians a second. */
  double velocity[3];
  double angular_velocity[3];
} msp_motion;
#define MSP_MOTION_INIT {sizeof(msp_motion), {1, 0, 0, 0, 1, 0, 0, 0, 1}, {0}, {0}, {0}}

/** Of an actor, or of MSP_VEHICLE, at the current time. */
MSP_API msp_status msp_simulation_get_motion(const msp_simulation* simulation, uint64_t actor,
                                             msp_motion* motion);
/** Overrides the scenario until the time is next set. An actor is then there, and casts a shadow. */
MSP_API msp_status msp_simulation_set_motion(msp_simulation* simulation, uint64_t actor,
                                             const msp_motion* motion);
/** An actor's box at the current time. Its strings last until the next seek to another variant, or
 *  msp_simulation_write(). */
MSP_API msp_status msp_simulation_get_actor(const msp_simulation* simulation, uint64_t index,
                                            msp_actor* actor);

typedef struct msp_sensor {
  uint64_t struct_size;
  const char* name; /**< It lasts as an actor's does. */
  /** Of a camera's image. A lidar has a column for each beam, and a row for each step of azimuth,
   *  clockwise. */
  uint32_t width;
  uint32_t height;
  double time; /**< Of the middle of its image or sweep: the current time plus its delay. */
  /** Then, as in msp_motion. A camera's own axes are x right, y down and z forward. */
  double rotation[9];
  double position[3];
} msp_sensor;
#define MSP_SENSOR_INIT {sizeof(msp_sensor), NULL, 0, 0, 0, {1, 0, 0, 0, 1, 0, 0, 0, 1}, {0}}

/** `camera` may be NULL, as it must be for a lidar. It gets the lens and the shutter too. */
MSP_API msp_status msp_simulation_get_sensor(const msp_simulation* simulation, uint64_t index,
                                             msp_sensor* sensor, msp_camera* camera);

/** Memory to render a sensor into. Leave NULL the outputs that you do not want, or that it does not have. If
 *  the context has a GPU, each may be CUDA memory, on which none of your own work is pending. */
typedef struct msp_sensor_frame {
  uint64_t struct_size;
  uint64_t samples; /**< How many each array has room for: at least the sensor's width * height. */
  uint8_t* photo;   /**< A camera's, 4 a pixel: R G B and 255. */
  float* depth;     /**< A camera's, 1 a pixel: as median_depth in msp_frame. Weather leaves it be. */
  /** A lidar's, 4 a ray: x y z in its frame as it stood when it fired, and an intensity from 0 to 1. All are
   *  0 where nothing came back. */
  float* points;
  /** 1 a pixel or ray: one more than the index of the actor that it shows, or 0. */
  float* labels;
} msp_sensor_frame;
#define MSP_SENSOR_FRAME_INIT {sizeof(msp_sensor_frame), 0, NULL, NULL, NULL, NULL}

/** Returns when the frame is filled. The same scenario, variant, time and motions give the same frame, noise
 *  included. It reports no progress, and otherwise fails as msp_renderer_render() does. */
MSP_API msp_status msp_simulation_render(msp_simulation* simulation, uint64_t sensor,
                                         const msp_sensor_frame* frame);

/** Summed over the variants. */
typedef struct msp_recording_info {
  uint64_t struct_size;
  uint64_t frames;
  uint64_t images;
  uint64_t sweeps;
  uint64_t lidar_points;
  uint64_t bytes;
  double duration; /**< As in msp_simulation_info. */
} msp_recording_info;
#define MSP_RECORDING_INFO_INIT {sizeof(msp_recording_info), 0, 0, 0, 0, 0, 0}

/** Writes every frame as a driving log. The folder must be absent, empty or an earlier log of ours. Several
 *  variants each get such a folder within it, and those that were finished stay after a failure. On success
 *  the simulation is at the first frame of the variant that it had. Reports progress.
 *  Fails as seeking and rendering do, or with MSP_ERROR_IO. */
MSP_API msp_status msp_simulation_write(msp_simulation* simulation, const char* folder,
                                        msp_recording_info* info);

/* ---- Ray-traced captures ---- */

typedef struct msp_synth_object_options {
  uint64_t struct_size;
  uint64_t seed;
  uint64_t photos;
  uint32_t width;
  uint32_t height;
} msp_synth_object_options;
#define MSP_SYNTH_OBJECT_OPTIONS_INIT {sizeof(msp_synth_object_options), 0, 64, 480, 360}

/** Ray-traces a still life from all around, and writes it as a COLMAP capture. The same options give the same
 *  files. The folder must be absent, empty or an earlier synthetic capture. Reports progress.
 *  Fails with MSP_ERROR_IO. */
MSP_API msp_status msp_context_synth_object(const msp_context* context, const char* folder,
                                            const msp_synth_object_options* options);

typedef struct msp_synth_city_options {
  uint64_t struct_size;
  uint64_t seed;
  double square_kilometres;
  int64_t photos; /**< MSP_AUTO: in proportion to the area, with 2,048 for 25 square kilometres. */
  uint32_t width;
  uint32_t height;
} msp_synth_city_options;
#define MSP_SYNTH_CITY_OPTIONS_INIT {sizeof(msp_synth_city_options), 0, 1, MSP_AUTO, 1920, 1080}

/** The same for an aerial survey of a square city, in metres about the origin. Up is -y. */
MSP_API msp_status msp_context_synth_city(const msp_context* context, const char* folder,
                                          const msp_synth_city_options* options);

typedef struct msp_synth_drive_options {
  uint64_t struct_size;
  uint64_t seed;
  double length;          /**< In metres, from 1 to 50,000. The vehicle covers about 17 a second. */
  double frame_rate;      /**< A second, from 1 to 100. There are from 2 to 100,000 frames. */
  double azimuth_degrees; /**< Between a beam's rays, from 0.05 to 10. It is rounded to divide a turn. */
  uint32_t beams;         /**< From 1 to 256. */
  uint32_t cameras;       /**< The first so many of front, front_left, front_right, left, right and rear. */
  uint32_t width;
  uint32_t height;
  msp_bool instant_shutter; /**< If 0, photos are read out over 30 ms and exposed for 6 ms. */
  uint32_t reserved;        /**< 0. */
} msp_synth_drive_options;
#define MSP_SYNTH_DRIVE_OPTIONS_INIT {sizeof(msp_synth_drive_options), 0, 100, 10, 0.2, 64, 5, 640, 360, 0, 0}

/** Ray-traces a drive along a street with traffic, and writes its photos, lidar sweeps, poses and boxes as a
 *  driving log, in metres with z up. The same options give the same files. The folder must be absent, empty
 *  or an earlier log that this library wrote. Reports progress. Fails with MSP_ERROR_IO. */
MSP_API msp_status msp_context_synth_drive(const msp_context* context, const char* folder,
                                           const msp_synth_drive_options* options);

/* ---- The benchmark city: a scene of any size in which every view is the same work ---- */

typedef struct msp_benchmark_city_options {
  uint64_t struct_size;
  uint64_t seed;
  /** From 1 to 1e10. The city is the nearest square grid of 50 m blocks, with 10,000 splats in each. */
  uint64_t splats;
  uint32_t downscale; /**< The photos are round(1920x1080 / downscale). */
  uint32_t reserved;  /**< 0. */
} msp_benchmark_city_options;
#define MSP_BENCHMARK_CITY_OPTIONS_INIT {sizeof(msp_benchmark_city_options), 0, 4000000, 1, 0}

/** The city's splats, in metres about the origin; up is -y. It holds none: each tile is generated whenever it
 *  is read, and the same options give the same splats. */
MSP_API msp_status msp_scene_create_benchmark_city(const msp_context* context,
                                                   const msp_benchmark_city_options* options,
                                                   msp_scene** out);
/** An aerial survey of the city of the same options, to refine it against. Each photo is the city's own
 *  render * 0.9 + 0.05, drawn now on the context's device. They are kept in the spill folder, at 3 bytes a
 *  pixel: 12 GiB for 100 million splats. Reports progress. Fails as a renderer does. */
MSP_API msp_status msp_capture_create_benchmark_city(const msp_context* context,
                                                     const msp_benchmark_city_options* options,
                                                     msp_capture** out);

/* ---- Traces: where the time goes ---- */

#define MSP_MAX_TRACE_EVENTS 100000000

typedef struct msp_trace_options {
  uint64_t struct_size;
  /** From 1 to MSP_MAX_TRACE_EVENTS; later ones are dropped. Each takes 32 bytes of memory, which no budget
   *  counts, and about 80 in the file. */
  int64_t max_events;
} msp_trace_options;
#define MSP_TRACE_OPTIONS_INIT {sizeof(msp_trace_options), 2000000}

typedef struct msp_trace_info {
  uint64_t struct_size;
  uint64_t events;         /**< In the file. */
  uint64_t dropped_events; /**< For being past max_events. */
  /** From the first kernel in the file to the last, summed over GPUs. 0 if none ran. */
  double gpu_seconds;
  double gpu_idle_share; /**< Of that time, from 0 to 1, that lies between steps, frames and maintenance. */
} msp_trace_info;
#define MSP_TRACE_INFO_INIT {sizeof(msp_trace_info), 0, 0, 0, 0}

/** Starts recording what the library does on every thread and GPU of the process, for a timeline in the
 *  Trace Event Format, which Perfetto opens. `path` ends in .json. It changes no result, and may be started
 *  and finished while other threads are in the library. The events' names may change between releases.
 *  Fails with MSP_ERROR_IO if the file cannot be written, or _ARGUMENT if another trace is under way. */
MSP_API msp_status msp_trace_start(const char* path, const msp_trace_options* options, msp_trace** out);
/** Ends the trace, and writes its file. Call it once. Fails with MSP_ERROR_IO. */
MSP_API msp_status msp_trace_finish(msp_trace* trace, msp_trace_info* info);
/** A trace that has not been finished ends, and writes nothing. */
MSP_API void msp_trace_release(msp_trace* trace);

#ifdef __cplusplus
}
#endif

#endif
