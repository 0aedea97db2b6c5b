/*
 * The load, power and memory of the job's GPUs. Our thread samples the first two, so that a call
 * gets their mean over its whole length, and never waits for a driver.
 */
#include <stdlib.h>

#include "base/clock.h"
#include "measure/components/components.h"
#include "measure/components/job_gpus.h"
#include "measure/components/ticker.h"

#define INTERVAL_NS (50 * PI_MS)

/* A sensor, over all the GPUs. */
struct sensor {
    enum pi_gpu_metric metric;
    const char *absence;
    bool is_present;
    double level;    /* Of the latest sample. */
    double integral; /* Of the level over seconds, up to `time_ns`. */
    int64_t time_ns;
    int64_t gaps; /* Samples that failed. */
};

static struct pi_job_gpus gpus;
static const char *fault;
static struct sensor load = {.metric = PI_GPU_LOAD,
                             .absence = "the GPU's driver does not report its load"};
static struct sensor power = {.metric = PI_GPU_POWER,
                              .absence = "the GPU's driver does not report its power"};
static struct sensor memory = {.metric = PI_GPU_MEMORY_USED,
                               .absence = "the GPU's driver does not report its memory"};
/* For the sensors' figures, and never held while a driver is asked. */
static pthread_mutex_t figures_lock = PTHREAD_MUTEX_INITIALIZER;

static double sample(const struct sensor *sensor)
{
    double sum = gpus.count > 0 ? 0 : NAN;
    for (size_t i = 0; i < gpus.count; i++) {
        double values[PI_GPU_METRIC_COUNT];
        pi_gpu_sample(gpus.devices[i], pi_gpu_metric_info(sensor->metric)->group, values,
                      PI_COUNT(values));
        sum += values[sensor->metric];
    }
    return sensor == &load ? sum / (double)gpus.count : sum;
}

/* Under figures_lock. */
static void integrate(struct sensor *sensor)
{
    int64_t now = pi_steady_time();
    if (isnan(sensor->level))
        sensor->gaps++;
    else
        sensor->integral += sensor->level * pi_share(now - sensor->time_ns, PI_SECOND);
    sensor->time_ns = now;
}

static void update(struct sensor *sensor)
{
    double level = sensor->is_present ? sample(sensor) : NAN;
    pthread_mutex_lock(&figures_lock);
    integrate(sensor);
    sensor->level = level;
    pthread_mutex_unlock(&figures_lock);
}

static void tick(void)
{
    update(&load);
    update(&power);
}

static void prepare(bool is_forked);
static struct pi_ticker ticker = {.prepare = prepare, .tick = tick, .interval_ns = INTERVAL_NS};

/* Before the vendor's library is torn down. */
static void retire(void)
{
    pi_ticker_retire(&ticker);
}

static void prepare(bool is_forked)
{
    /* The vendor's library may have been forked in the middle of a call. */
    if (is_forked) {
        pthread_mutex_init(&figures_lock, NULL);
        gpus.count = 0;
        load.level = power.level = NAN;
        fault = fault ? fault : "a forked process cannot read the GPUs that its parent opened";
        return;
    }
    pi_open_job_gpus(&gpus);
    fault = gpus.count > 0 ? NULL : gpus.fault;
    load.is_present = !isnan(sample(&load));
    power.is_present = !isnan(sample(&power));
    memory.is_present = !isnan(sample(&memory));
    atexit(retire);
}

static const char *why_unavailable(const struct pi_component *component)
{
    const struct sensor *sensor = component->data;
    pi_ticker_prepare(&ticker);
    return fault ? fault : sensor->is_present ? NULL : sensor->absence;
}

static const char *open_sensor(const struct pi_component *component, void **state)
{
    *state = component->data;
    const char *reason = why_unavailable(component);
    return reason ? reason : pi_ticker_join(&ticker);
}

static void close_sensor(void *state)
{
    (void)state;
    pi_ticker_leave(&ticker);
}

static void start(void *state, struct pi_component_reading *reading)
{
    struct sensor *sensor = state;
    pi_ticker_prepare(&ticker);
    pthread_mutex_lock(&figures_lock);
    integrate(sensor);
    reading->words[0].real = sensor->integral;
    reading->words[1].integer = sensor->time_ns;
    reading->words[2].integer = sensor->gaps;
    pthread_mutex_unlock(&figures_lock);
}

static double integral_between(const struct pi_component_reading *first,
                               const struct pi_component_reading *last)
{
    bool is_whole = last->words[2].integer == first->words[2].integer;
    return is_whole ? last->words[0].real - first->words[0].real : NAN;
}

static double stop_integral(void *state, struct pi_component_reading *reading)
{
    struct pi_component_reading last;
    start(state, &last);
    return integral_between(reading, &last);
}

static double stop_mean(void *state, struct pi_component_reading *reading)
{
    struct pi_component_reading last;
    start(state, &last);
    int64_t ns = last.words[1].integer - reading->words[1].integer;
    return ns > 0 ? integral_between(reading, &last) / pi_share(ns, PI_SECOND) : NAN;
}

static double read_now(void *sensor)
{
    if (!pi_ticker_lock(&ticker))
        return NAN;
    double value = sample(sensor);
    pi_ticker_unlock(&ticker);
    return value;
}

#define SAMPLED(sensor, stopper)                                                                   \
    .start = start, .stop = (stopper), .why_unavailable = why_unavailable, .open = open_sensor,    \
    .close = close_sensor, .data = &(sensor)
#define MEMORY .read = read_now, .why_unavailable = why_unavailable, .data = &memory

const struct pi_component pi_gpu_components[] = {
    PI_COMPONENT("gpu_load", NULL, "%", RATIO, "Share of time that the GPUs ran kernels",
                 SAMPLED(load, stop_mean)),
    PI_COMPONENT("gpu_memory", NULL, "B", PEAK, "Memory in use on the GPUs at the end of a call",
                 MEMORY),
    PI_COMPONENT("gpu_memory_growth", NULL, "B", AMOUNT, "Change in that memory", MEMORY),
    PI_COMPONENT("gpu_power", NULL, "W", RATIO, "Mean power of the GPUs together",
                 SAMPLED(power, stop_mean)),
    PI_COMPONENT("gpu_energy", NULL, "J", AMOUNT, "Energy of the GPUs together",
                 SAMPLED(power, stop_integral)),
    {0},
};
