/* What kind of work a kernel does, from its name and its operator. */
#ifndef PI_ANALYSIS_KERNEL_CLASS_H
#define PI_ANALYSIS_KERNEL_CLASS_H

#include "base/common.h"

enum pi_kernel_class {
    PI_CLASS_UNKNOWN,
    PI_CLASS_COLLECTIVE,
    PI_CLASS_COPY,
    PI_CLASS_FUSED,
    PI_CLASS_ATTENTION,
    PI_CLASS_CONVOLUTION,
    PI_CLASS_GEMM,
    PI_CLASS_REDUCTION,
    PI_CLASS_OPTIMIZER,
    PI_CLASS_ELEMENTWISE,
    PI_CLASS_COUNT,
};

/* As tables and the JSON give it. */
const char *pi_kernel_class_name(enum pi_kernel_class kind);
/* As sentences give it. */
const char *pi_kernel_class_words(enum pi_kernel_class kind);

/* `name` may be mangled. */
enum pi_kernel_class pi_classify_kernel(const char *name);

/* The operator is better evidence: convolutions and attention often run as plain GEMMs. */
enum pi_kernel_class pi_refine_kernel_class(enum pi_kernel_class by_name,
                                            const char *operator_name);

enum pi_tensor_cores {
    PI_TENSOR_CORES_UNKNOWN,
    PI_TENSOR_CORES_USED,
    PI_TENSOR_CORES_UNUSED,
};

/* Of a matrix product, convolution or attention kernel. */
enum pi_tensor_cores pi_tensor_core_use(const char *name);

/* ROCm carries out copies and memsets as kernels. */
bool pi_is_runtime_copy(const char *name);

#endif
