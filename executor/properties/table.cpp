#include "executor/properties/table.hpp"

#include <array>

namespace rise {
namespace {

using enum PropertyForm;

#define RISE_ID(name) name, #name

constexpr auto deviceTypes = std::to_array<NamedConstant>({
    {RISE_ID(CL_DEVICE_TYPE_CUSTOM), "custom"},
    {RISE_ID(CL_DEVICE_TYPE_ACCELERATOR), "accelerator"},
    {RISE_ID(CL_DEVICE_TYPE_GPU), "GPU"},
    {RISE_ID(CL_DEVICE_TYPE_CPU), "CPU"},
    {RISE_ID(CL_DEVICE_TYPE_DEFAULT), "default"},
});

constexpr auto floatFlags = std::to_array<NamedConstant>({
    {RISE_ID(CL_FP_DENORM), "subnormals"},
    {RISE_ID(CL_FP_INF_NAN), "infinities and NaN"},
    {RISE_ID(CL_FP_ROUND_TO_NEAREST), "round to nearest"},
    {RISE_ID(CL_FP_ROUND_TO_ZERO), "round to zero"},
    {RISE_ID(CL_FP_ROUND_TO_INF), "round to infinity"},
    {RISE_ID(CL_FP_FMA), "fma"},
    {RISE_ID(CL_FP_SOFT_FLOAT), "in software"},
    {RISE_ID(CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT), "exact division and square root"},
});

/// Exact division is defined only for single precision, though PoCL sets its bit for double too.
constexpr auto otherFloatFlags = std::span(floatFlags).first<floatFlags.size() - 1>();

constexpr auto cacheTypes = std::to_array<NamedConstant>({
    {RISE_ID(CL_NONE), "none"},
    {RISE_ID(CL_READ_ONLY_CACHE), "read-only"},
    {RISE_ID(CL_READ_WRITE_CACHE), "read and write"},
});

constexpr auto localTypes = std::to_array<NamedConstant>({
    {RISE_ID(CL_NONE), "none"},
    {RISE_ID(CL_LOCAL), "dedicated"},
    {RISE_ID(CL_GLOBAL), "part of global memory"},
});

constexpr auto sharingFlags = std::to_array<NamedConstant>({
    {RISE_ID(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER), "coarse buffers"},
    {RISE_ID(CL_DEVICE_SVM_FINE_GRAIN_BUFFER), "fine buffers"},
    {RISE_ID(CL_DEVICE_SVM_FINE_GRAIN_SYSTEM), "all host memory"},
    {RISE_ID(CL_DEVICE_SVM_ATOMICS), "atomics"},
});

constexpr auto atomicFlags = std::to_array<NamedConstant>({
    {RISE_ID(CL_DEVICE_ATOMIC_ORDER_RELAXED), "relaxed"},
    {RISE_ID(CL_DEVICE_ATOMIC_ORDER_ACQ_REL), "acquire-release"},
    {RISE_ID(CL_DEVICE_ATOMIC_ORDER_SEQ_CST), "sequential"},
    {RISE_ID(CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM), "work-item scope"},
    {RISE_ID(CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP), "work-group scope"},
    {RISE_ID(CL_DEVICE_ATOMIC_SCOPE_DEVICE), "device scope"},
    {RISE_ID(CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES), "all devices"},
});

constexpr auto queueFlags = std::to_array<NamedConstant>({
    {RISE_ID(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), "out of order"},
    {RISE_ID(CL_QUEUE_PROFILING_ENABLE), "profiling"},
});

constexpr auto enqueueFlags = std::to_array<NamedConstant>({
    {RISE_ID(CL_DEVICE_QUEUE_SUPPORTED), "supported"},
    {RISE_ID(CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT), "replaceable default queue"},
});

constexpr auto executionFlags = std::to_array<NamedConstant>({
    {RISE_ID(CL_EXEC_KERNEL), "OpenCL kernels"},
    {RISE_ID(CL_EXEC_NATIVE_KERNEL), "native kernels"},
});

constexpr auto partitions = std::to_array<NamedConstant>({
    {RISE_ID(CL_NONE), "none"},
    {RISE_ID(CL_DEVICE_PARTITION_EQUALLY), "equally"},
    {RISE_ID(CL_DEVICE_PARTITION_BY_COUNTS), "by counts"},
    {RISE_ID(CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN), "by affinity domain"},
});

constexpr auto domainFlags = std::to_array<NamedConstant>({
    {RISE_ID(CL_DEVICE_AFFINITY_DOMAIN_NUMA), "NUMA"},
    {RISE_ID(CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE), "L4 cache"},
    {RISE_ID(CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE), "L3 cache"},
    {RISE_ID(CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE), "L2 cache"},
    {RISE_ID(CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE), "L1 cache"},
    {RISE_ID(CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE), "the next that divides"},
});

constexpr auto platform = std::to_array<PropertyRow>({
    {RISE_ID(CL_PLATFORM_NAME), 10, Text, ""},
    {RISE_ID(CL_PLATFORM_VENDOR), 10, Text, "Vendor"},
    {RISE_ID(CL_PLATFORM_VERSION), 10, Text, "Version"},
    {RISE_ID(CL_PLATFORM_NUMERIC_VERSION), 30, Version, ""},
    {RISE_ID(CL_PLATFORM_PROFILE), 10, Text, "Profile"},
    {RISE_ID(CL_PLATFORM_EXTENSIONS), 10, Words, "Extensions"},
    {RISE_ID(CL_PLATFORM_EXTENSIONS_WITH_VERSION), 30, Versions, ""},
    {RISE_ID(CL_PLATFORM_ICD_SUFFIX_KHR), byExtension, Text, "ICD suffix", "{}", {}, "cl_khr_icd"},
    {RISE_ID(CL_PLATFORM_HOST_TIMER_RESOLUTION), 21, Number, "Host timer resolution", "{} ns"},
});

constexpr auto identity = std::to_array<PropertyRow>({
    {RISE_ID(CL_DEVICE_NAME), 10, Text, ""},
    {RISE_ID(CL_DEVICE_TYPE), 10, Flags, "Type", "{}", deviceTypes},
    {RISE_ID(CL_DEVICE_VENDOR), 10, Text, "Vendor"},
    {RISE_ID(CL_DEVICE_VENDOR_ID), 10, Hex, "Vendor", "id {}"},
    {RISE_ID(CL_DEVICE_VERSION), 10, Text, "Version"},
    {RISE_ID(CL_DEVICE_NUMERIC_VERSION), 30, Version, ""},
    {RISE_ID(CL_DRIVER_VERSION), 10, Text, "Driver"},
    {RISE_ID(CL_DEVICE_PROFILE), 10, Text, "Profile"},
    {RISE_ID(CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED), 30, Text, "Conformance tests passed"},
    {RISE_ID(CL_DEVICE_UUID_KHR), byExtension, Uuid, "UUID", "device {}", {}, "cl_khr_device_uuid"},
    {RISE_ID(CL_DRIVER_UUID_KHR), byExtension, Uuid, "UUID", "driver {}", {}, "cl_khr_device_uuid"},
    {RISE_ID(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV),
     byExtension,
     Number,
     "Compute capability",
     "major {}",
     {},
     "cl_nv_device_attribute_query"},
    {RISE_ID(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV),
     byExtension,
     Number,
     "Compute capability",
     "minor {}",
     {},
     "cl_nv_device_attribute_query"},
    {RISE_ID(CL_DEVICE_AVAILABLE), 10, Boolean, "Available", "device {}"},
    {RISE_ID(CL_DEVICE_COMPILER_AVAILABLE), 10, Boolean, "Available", "compiler {}"},
    {RISE_ID(CL_DEVICE_LINKER_AVAILABLE), 12, Boolean, "Available", "linker {}"},
});

constexpr auto compute = std::to_array<PropertyRow>({
    {RISE_ID(CL_DEVICE_MAX_COMPUTE_UNITS), 10, Number, "Compute units"},
    {RISE_ID(CL_DEVICE_MAX_CLOCK_FREQUENCY), 10, Number, "Compute units", "up to {} MHz"},
    {RISE_ID(CL_DEVICE_MAX_WORK_GROUP_SIZE), 10, Number, "Work-groups", "up to {} work-items"},
    {RISE_ID(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS), 10, Number, "Work-groups", "{} dimensions"},
    {RISE_ID(CL_DEVICE_MAX_WORK_ITEM_SIZES), 10, Sizes, "Work-groups", "within {}"},
    {RISE_ID(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE), 11, Number, "Preferred multiple", "{} for a small kernel"},
    {RISE_ID(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE), 30, Number, "Preferred multiple", "{} for the device"},
    {RISE_ID(CL_DEVICE_WARP_SIZE_NV), byExtension, Number, "Warp size", "{}", {}, "cl_nv_device_attribute_query"},
    {RISE_ID(CL_DEVICE_REGISTERS_PER_BLOCK_NV),
     byExtension,
     Number,
     "Registers",
     "{} for a work-group",
     {},
     "cl_nv_device_attribute_query"},
    {RISE_ID(CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV),
     byExtension,
     Boolean,
     "Time limit on kernels",
     "{}",
     {},
     "cl_nv_device_attribute_query"},
    {RISE_ID(CL_DEVICE_MAX_NUM_SUB_GROUPS), 21, Number, "Sub-groups", "up to {}"},
    {RISE_ID(CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS), 21, Boolean, "Sub-groups", "independent progress {}"},
    {RISE_ID(CL_DEVICE_PARTITION_MAX_SUB_DEVICES), 12, Number, "Sub-devices", "up to {}"},
    {RISE_ID(CL_DEVICE_PARTITION_PROPERTIES), 12, Choices, "Partitions", "{}", partitions},
    {RISE_ID(CL_DEVICE_PARTITION_AFFINITY_DOMAIN), 12, Flags, "Affinity domains", "{}", domainFlags},
    {RISE_ID(CL_DEVICE_PARTITION_TYPE), 12, Choices, "", "{}", partitions},
    {RISE_ID(CL_DEVICE_REFERENCE_COUNT), 12, Number, ""},
});

constexpr auto numbers = std::to_array<PropertyRow>({
    {RISE_ID(CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR), 10, Number, "Preferred vector widths", "char {}"},
    {RISE_ID(CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT), 10, Number, "Preferred vector widths", "short {}"},
    {RISE_ID(CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT), 10, Number, "Preferred vector widths", "int {}"},
    {RISE_ID(CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG), 10, Number, "Preferred vector widths", "long {}"},
    {RISE_ID(CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF), 11, Number, "Preferred vector widths", "half {}"},
    {RISE_ID(CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT), 10, Number, "Preferred vector widths", "float {}"},
    {RISE_ID(CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE), 10, Number, "Preferred vector widths", "double {}"},
    {RISE_ID(CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR), 11, Number, "Native vector widths", "char {}"},
    {RISE_ID(CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT), 11, Number, "Native vector widths", "short {}"},
    {RISE_ID(CL_DEVICE_NATIVE_VECTOR_WIDTH_INT), 11, Number, "Native vector widths", "int {}"},
    {RISE_ID(CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG), 11, Number, "Native vector widths", "long {}"},
    {RISE_ID(CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF), 11, Number, "Native vector widths", "half {}"},
    {RISE_ID(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT), 11, Number, "Native vector widths", "float {}"},
    {RISE_ID(CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE), 11, Number, "Native vector widths", "double {}"},
    {RISE_ID(CL_DEVICE_HALF_FP_CONFIG), byExtension, Flags, "Half precision", "{}", otherFloatFlags, "cl_khr_fp16"},
    {RISE_ID(CL_DEVICE_SINGLE_FP_CONFIG), 10, Flags, "Single precision", "{}", floatFlags},
    {RISE_ID(CL_DEVICE_DOUBLE_FP_CONFIG), 12, Flags, "Double precision", "{}", otherFloatFlags, "cl_khr_fp64"},
});

constexpr auto memory = std::to_array<PropertyRow>({
    {RISE_ID(CL_DEVICE_GLOBAL_MEM_SIZE), 10, Bytes, "Global"},
    {RISE_ID(CL_DEVICE_MAX_MEM_ALLOC_SIZE), 10, Bytes, "Global", "buffers up to {}"},
    {RISE_ID(CL_DEVICE_ERROR_CORRECTION_SUPPORT), 10, Boolean, "Global", "error correction {}"},
    {RISE_ID(CL_DEVICE_HOST_UNIFIED_MEMORY), 11, Boolean, "Global", "shared with the host {}"},
    {RISE_ID(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE), 10, Bytes, "Cache"},
    {RISE_ID(CL_DEVICE_GLOBAL_MEM_CACHE_TYPE), 10, Choice, "Cache", "{}", cacheTypes},
    {RISE_ID(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE), 10, Bytes, "Cache", "lines of {}"},
    {RISE_ID(CL_DEVICE_LOCAL_MEM_SIZE), 10, Bytes, "Local"},
    {RISE_ID(CL_DEVICE_LOCAL_MEM_TYPE), 10, Choice, "Local", "{}", localTypes},
    {RISE_ID(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE), 10, Bytes, "Constant"},
    {RISE_ID(CL_DEVICE_MAX_CONSTANT_ARGS), 10, Number, "Constant", "up to {} arguments"},
    {RISE_ID(CL_DEVICE_MAX_PARAMETER_SIZE), 10, Bytes, "Kernel arguments", "up to {}"},
    {RISE_ID(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE), 20, Bytes, "Global variables", "each up to {}"},
    {RISE_ID(CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE), 20, Bytes, "Global variables", "best within {}"},
    {RISE_ID(CL_DEVICE_ADDRESS_BITS), 10, Number, "Addresses", "{} bits"},
    {RISE_ID(CL_DEVICE_ENDIAN_LITTLE), 10, Boolean, "Addresses", "little-endian {}"},
    {RISE_ID(CL_DEVICE_MEM_BASE_ADDR_ALIGN), 10, Number, "Alignment", "buffers {} bits"},
    {RISE_ID(CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE), 10, Bytes, "Alignment", "any type {}"},
    {RISE_ID(CL_DEVICE_SVM_CAPABILITIES), 20, Flags, "Shared virtual memory", "{}", sharingFlags},
    {RISE_ID(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES), 30, Flags, "Atomics", "{}", atomicFlags},
    {RISE_ID(CL_DEVICE_ATOMIC_FENCE_CAPABILITIES), 30, Flags, "Fences", "{}", atomicFlags},
    {RISE_ID(CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT), 20, Bytes, "Alignment of atomics", "shared {}"},
    {RISE_ID(CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT), 20, Bytes, "Alignment of atomics", "global {}"},
    {RISE_ID(CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT), 20, Bytes, "Alignment of atomics", "local {}"},
});

constexpr auto images = std::to_array<PropertyRow>({
    {RISE_ID(CL_DEVICE_IMAGE_SUPPORT), 10, Boolean, "Supported"},
    {RISE_ID(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE), 12, Number, "Largest 1-D", "{} pixels"},
    {RISE_ID(CL_DEVICE_IMAGE2D_MAX_WIDTH), 10, Number, "Largest 2-D", "{} wide"},
    {RISE_ID(CL_DEVICE_IMAGE2D_MAX_HEIGHT), 10, Number, "Largest 2-D", "{} high"},
    {RISE_ID(CL_DEVICE_IMAGE3D_MAX_WIDTH), 10, Number, "Largest 3-D", "{} wide"},
    {RISE_ID(CL_DEVICE_IMAGE3D_MAX_HEIGHT), 10, Number, "Largest 3-D", "{} high"},
    {RISE_ID(CL_DEVICE_IMAGE3D_MAX_DEPTH), 10, Number, "Largest 3-D", "{} deep"},
    {RISE_ID(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE), 12, Number, "Largest array", "{} images"},
    {RISE_ID(CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT),
     20,
     Number,
     "Alignment",
     "base {} pixels",
     {},
     "cl_khr_image2d_from_buffer"},
    {RISE_ID(CL_DEVICE_IMAGE_PITCH_ALIGNMENT),
     20,
     Number,
     "Alignment",
     "rows {} pixels",
     {},
     "cl_khr_image2d_from_buffer"},
    {RISE_ID(CL_DEVICE_MAX_READ_IMAGE_ARGS), 10, Number, "Arguments", "{} read"},
    {RISE_ID(CL_DEVICE_MAX_WRITE_IMAGE_ARGS), 10, Number, "Arguments", "{} written"},
    {RISE_ID(CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS), 20, Number, "Arguments", "{} both"},
    {RISE_ID(CL_DEVICE_MAX_SAMPLERS), 10, Number, "Arguments", "{} samplers"},
});

constexpr auto queues = std::to_array<PropertyRow>({
    {RISE_ID(CL_DEVICE_EXECUTION_CAPABILITIES), 10, Flags, "Runs", "{}", executionFlags},
    {RISE_ID(CL_DEVICE_QUEUE_PROPERTIES), 10, Flags, "On the host", "{}", queueFlags},
    {RISE_ID(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES), 20, Flags, "", "{}", queueFlags},
    {RISE_ID(CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES), 20, Flags, "On the device", "{}", queueFlags},
    {RISE_ID(CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES), 30, Flags, "Launches by kernels", "{}", enqueueFlags},
    {RISE_ID(CL_DEVICE_MAX_ON_DEVICE_QUEUES), 20, Number, "Device queues", "up to {}"},
    {RISE_ID(CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE), 20, Bytes, "Device queues", "each up to {}"},
    {RISE_ID(CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE), 20, Bytes, "Device queues", "best {}"},
    {RISE_ID(CL_DEVICE_MAX_ON_DEVICE_EVENTS), 20, Number, "Device queues", "{} events"},
    {RISE_ID(CL_DEVICE_PIPE_SUPPORT), 30, Boolean, "Pipes"},
    {RISE_ID(CL_DEVICE_MAX_PIPE_ARGS), 20, Number, "Pipes", "{} arguments"},
    {RISE_ID(CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS), 20, Number, "Pipes", "{} reservations"},
    {RISE_ID(CL_DEVICE_PIPE_MAX_PACKET_SIZE), 20, Bytes, "Pipes", "packets up to {}"},
    {RISE_ID(CL_DEVICE_PROFILING_TIMER_RESOLUTION), 10, Number, "Timer resolution", "{} ns"},
    {RISE_ID(CL_DEVICE_PREFERRED_INTEROP_USER_SYNC), 12, Boolean, "Sharing with graphics", "the user synchronises {}"},
});

constexpr auto language = std::to_array<PropertyRow>({
    {RISE_ID(CL_DEVICE_OPENCL_C_VERSION), 11, Text, "Version"},
    {RISE_ID(CL_DEVICE_OPENCL_C_ALL_VERSIONS), 30, Versions, "All versions"},
    {RISE_ID(CL_DEVICE_OPENCL_C_FEATURES), 30, Versions, "Optional features"},
    {RISE_ID(CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT), 30, Boolean, "Generic address space"},
    {RISE_ID(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT), 30, Boolean, "Work-groups", "non-uniform {}"},
    {RISE_ID(CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT), 30, Boolean, "Work-groups", "collective functions {}"},
    {RISE_ID(CL_DEVICE_PRINTF_BUFFER_SIZE), 12, Bytes, "Buffer of printf"},
    {RISE_ID(CL_DEVICE_IL_VERSION), 21, Words, "Intermediate languages", "{}", {}, "cl_khr_il_program"},
    {RISE_ID(CL_DEVICE_ILS_WITH_VERSION), 30, Versions, ""},
    {RISE_ID(CL_DEVICE_SPIR_VERSIONS), byExtension, Words, "SPIR versions", "{}", {}, "cl_khr_spir"},
    {RISE_ID(CL_DEVICE_BUILT_IN_KERNELS), 12, Words, "Built-in kernels"},
    {RISE_ID(CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION), 30, Versions, ""},
    {RISE_ID(CL_DEVICE_EXTENSIONS), 10, Words, "Extensions"},
    {RISE_ID(CL_DEVICE_EXTENSIONS_WITH_VERSION), 30, Versions, ""},
});

#undef RISE_ID

constexpr auto platformSections = std::to_array<PropertySection>({{"", platform}});
constexpr auto deviceSections = std::to_array<PropertySection>({
    {"", identity},
    {"Compute", compute},
    {"Numbers", numbers},
    {"Memory", memory},
    {"Images", images},
    {"Queues", queues},
    {"OpenCL C", language},
});

}  // namespace

std::span<const PropertySection> platformProperties() { return platformSections; }

std::span<const PropertySection> deviceProperties() { return deviceSections; }

}  // namespace rise
