# For find_package(ProfileInsight). Defines ProfileInsight::profileinsight (the analysis),
# ProfileInsight::measure and ProfileInsight::gpu.
include("${CMAKE_CURRENT_LIST_DIR}/profileinsight-targets.cmake")
