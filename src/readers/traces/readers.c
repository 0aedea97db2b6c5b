#include "readers/reader.h"

extern const struct pi_reader pi_reader_exported, pi_reader_samples, pi_reader_chrome,
    pi_reader_xplane, pi_reader_perfetto;

const struct pi_reader *const pi_trace_readers[] = {&pi_reader_exported, &pi_reader_samples,
                                                    &pi_reader_chrome,   &pi_reader_xplane,
                                                    &pi_reader_perfetto, NULL};
